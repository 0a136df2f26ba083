# scree-check and the tests link this too.
add_library(scree_topology STATIC
  discover/discovery.cpp discover/hwloc_survey.cpp discover/hwloc_tree.cpp discover/nvml_survey.cpp
  discover/smi_reader.cpp discover/xml_outline.cpp model/pattern.cpp model/scores.cpp place/placement.cpp
  place/ring_tree_solver.cpp place/search.cpp place/visible_devices.cpp text_file.cpp)
scree_own_target(scree_topology)
target_link_libraries(scree_topology PUBLIC scree_common PRIVATE scree_dependency::hwloc ${CMAKE_DL_LIBS})

scree_program(scree-topo job_file.cpp json.cpp main.cpp options.cpp replay.cpp report_svg.cpp report_text.cpp)
target_link_libraries(scree-topo PRIVATE scree_topology scree_dependency::JSON)
