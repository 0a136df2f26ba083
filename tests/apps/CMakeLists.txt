test_program(data_app_tests
  io/edge_table_test.cpp io/fuzz_test.cpp io/graph_file_test.cpp io/output_file_test.cpp io/point_file_test.cpp
  io/sequence_file_test.cpp io/shared_text_test.cpp io/unpacking_test.cpp
  graph_library_test.cpp graph_test.cpp kmeans_test.cpp kmer_test.cpp real_data_test.cpp
  ${PROJECT_SOURCE_DIR}/apps/kmer/counts.cu)
target_link_libraries(data_app_tests PRIVATE scree::graph scree_io scree_dependency::zlib)
target_compile_options(data_app_tests PRIVATE -O0)  # the time goes into the readers and the programs
target_compile_definitions(data_app_tests PRIVATE REAL_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
add_dependencies(data_app_tests scree-run scree-graph scree-kmeans scree-kmer)
add_dependencies(gpu_tests data_app_tests)
if(TARGET scree_dependency::libarchive)
  target_compile_definitions(data_app_tests PRIVATE SCREE_LIBARCHIVE)
  target_link_libraries(data_app_tests PRIVATE scree_dependency::libarchive)
endif()

# Suites named Io* run on every PE of a job. The others start the programs, and *Results also do on CUDA.
set(tests $<TARGET_FILE:data_app_tests>)
scree_test(io.1 cpu ${tests} --gtest_filter=Io*)
scree_test(io.3 cpu scree-run -n 3 ${tests} --gtest_filter=Io*:-IoFuzz.*)
scree_test(data-apps cpu ${tests} --gtest_filter=*Results.*)
scree_test(data-apps cuda GPUSIM_SEED=8 ${tests} --gtest_filter=*Results.*)

# Sanitizers make these slow, and see the same code in the tests above.
if(NOT SCREE_SANITIZE)
  scree_test(data-apps.programs cpu ${tests} --gtest_filter=*Program.*)
  scree_test(data-apps.real cpu ${tests} --gtest_filter=RealData.*)
  set_tests_properties(cpu.data-apps.real PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endif()
