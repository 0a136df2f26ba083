# This is for scree-topo, which has no threads for ThreadSanitizer to watch.
if(NOT SCREE_BUILD_PROGRAMS OR SCREE_SANITIZE STREQUAL thread)
  return()
endif()

add_library(scree_topology STATIC
  arranger.cpp
  discovery.cpp
  hwloc_survey.cpp
  hwloc_tree.cpp
  ../system/id_list.cpp
  nvml_survey.cpp
  pattern.cpp
  placement.cpp
  scores.cpp
  search.cpp
  smi_reader.cpp
  text_file.cpp
  visible_devices.cpp
  xml_outline.cpp)
scree_own_target(scree_topology)
target_link_libraries(scree_topology PUBLIC scree_internals PRIVATE scree_dependency::hwloc ${CMAKE_DL_LIBS})
