test_program(bench_tests INTERNAL checks_test.cpp program_test.cpp report_test.cpp)
target_link_libraries(bench_tests PRIVATE scree_bench_runs)
target_compile_definitions(bench_tests PRIVATE COMPARE_SCRIPT="${PROJECT_SOURCE_DIR}/tools/bench/compare.py")
add_dependencies(bench_tests scree-bench scree-run)
add_dependencies(gpu_tests bench_tests)
scree_test(bench cpu $<TARGET_FILE:bench_tests>)
# Small rings and buffers make the stages wrap, and keep a simulator's queues short.
scree_test(bench cuda GPUSIM_SEED=8 SCREE_QUEUE_SIZE=8K SCREE_BUFFER_SIZE=4K $<TARGET_FILE:bench_tests> --gtest_filter=Measures.*:-*Collectives*)

find_program(python3 python3 NO_CACHE)
if(python3 AND NOT SCREE_SANITIZE)
  scree_test(compare-apps cpu ${python3} ${CMAKE_CURRENT_SOURCE_DIR}/compare_apps_test.py)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT SCREE_SANITIZE)
  test_program(proxy_cost INTERNAL proxy_cost.cpp)
  target_link_libraries(proxy_cost PRIVATE scree_bench_runs)
  scree_test(proxy-cost cpu ${CMAKE_CURRENT_SOURCE_DIR}/proxy_cost.sh $<TARGET_FILE:proxy_cost>)
endif()

if(SCREE_CUDA)
  # These need nvcc, and no GPU.
  foreach(check registers waits)
    scree_test(${check} cpu ${CMAKE_CURRENT_SOURCE_DIR}/sass.py ${check} ${CMAKE_CUDA_COMPILER}
      ${api_options})
  endforeach()
endif()
