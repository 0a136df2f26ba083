add_library(mock_nvml SHARED mock_nvml.cpp)
scree_own_target(mock_nvml)
target_include_directories(mock_nvml PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(mock_nvml PRIVATE cxx_std_20)
set_target_properties(mock_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)

test_program(topology_tests
  command_test.cpp hwloc_test.cpp locality_test.cpp placement_test.cpp real_files_test.cpp smi_test.cpp)
target_link_libraries(topology_tests PRIVATE scree_topology scree_dependency::hwloc)
add_dependencies(topology_tests mock_nvml scree-run scree-topo)
target_compile_definitions(topology_tests PRIVATE
  MOCK_NVML_DIR="$<TARGET_FILE_DIR:mock_nvml>" REAL_TOPOLOGIES="${PROJECT_SOURCE_DIR}/../shared/data/topologies")
scree_test(topology cpu --unset=CUDA_VISIBLE_DEVICES --unset=CUDA_DEVICE_ORDER $<TARGET_FILE:topology_tests>)
