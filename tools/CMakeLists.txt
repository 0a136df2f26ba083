# It reads SCREE_TIMEOUT with the library's code but does not link it, because UCX takes signals as soon as it is loaded.
scree_program(scree-run run/job.cpp run/main.cpp run/process.cpp run/switchboard.cpp)
target_compile_definitions(scree-run PRIVATE SCREE_VERSION="${PROJECT_VERSION}")
target_link_libraries(scree-run PRIVATE scree_settings)

if(SCREE_BUILD_PROGRAMS)
  add_subdirectory(bench)
  add_subdirectory(check)
  add_subdirectory(topo)
endif()
