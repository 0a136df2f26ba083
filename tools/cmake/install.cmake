# The library, its headers and the package that find_package(scree) reads.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/scree)

install(TARGETS scree scree_device EXPORT scree-targets)
install(DIRECTORY device/include/ runtime/include/ ${PROJECT_BINARY_DIR}/runtime/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT scree-targets NAMESPACE scree:: DESTINATION ${package_dir})

configure_file(tools/cmake/scree-config.cmake.in scree-config.cmake @ONLY)
write_basic_package_version_file(scree-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/scree-config.cmake ${PROJECT_BINARY_DIR}/scree-config-version.cmake
        DESTINATION ${package_dir})
