# scree::graph reads text too, so this is apart from the rest that the programs share.
add_library(scree_decoding STATIC common/decoding.cpp)
scree_own_target(scree_decoding)
set_target_properties(scree_decoding PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(scree_decoding PUBLIC scree_system)

# Within another project only scree-run can be built, and only where CLI11 is installed.
if(NOT TARGET scree_dependency::CLI11)
  return()
endif()

# What the tools and the apps share. It does not link the library.
add_library(scree_common STATIC common/command_line.cpp)
scree_own_target(scree_common)
target_compile_definitions(scree_common PUBLIC SCREE_VERSION="${PROJECT_VERSION}")
target_link_libraries(scree_common PUBLIC scree_decoding PRIVATE scree_dependency::CLI11)

# It must not link the library, because UCX takes signals as soon as it is loaded.
scree_program(scree-run run/job.cpp run/main.cpp run/process.cpp run/switchboard.cpp)
target_link_libraries(scree-run PRIVATE scree_common scree_settings)

if(SCREE_BUILD_PROGRAMS)
  add_subdirectory(bench)
endif()
if(SCREE_BUILD_PROGRAMS OR SCREE_WHEEL)
  add_subdirectory(check)
  add_subdirectory(topo)
endif()
