# The libraries, their headers, the manual, and the package that find_package(scree) reads.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/scree)

if(SCREE_WHEEL)
  # A wheel cannot hold links, and would have a copy of the library for each.
  set_property(TARGET scree PROPERTY VERSION)
  set(namelink LIBRARY NAMELINK_SKIP)
else()
  set(namelink "")
endif()
install(TARGETS scree scree_device EXPORT scree-targets ${namelink})
install(DIRECTORY device/include/ runtime/include/ ${PROJECT_BINARY_DIR}/runtime/include/ TYPE INCLUDE)
if(SCREE_BUILD_PROGRAMS)
  install(TARGETS scree_graph EXPORT scree-targets)
  install(DIRECTORY apps/graph/library/include/ TYPE INCLUDE)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/scree)
if(PROJECT_IS_TOP_LEVEL AND NOT SCREE_WHEEL)
  install(FILES README.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps PATTERN .clang-format EXCLUDE)
endif()
install(EXPORT scree-targets NAMESPACE scree:: DESTINATION ${package_dir})

configure_file(tools/cmake/scree-config.cmake.in scree-config.cmake @ONLY)
write_basic_package_version_file(scree-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/scree-config.cmake ${PROJECT_BINARY_DIR}/scree-config-version.cmake
        DESTINATION ${package_dir})
