# What a new user meets: the examples, the installed package, its headers and scree-run --check.

# expect_test(NAME LABEL PATTERN [SETTING=VALUE...] COMMAND...) passes if the command does and prints a match.
function(expect_test name label pattern)
  scree_test(${name} ${label} ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh "${pattern}" env ${ARGN})
endfunction()

# example(NAME PATTERN LAUNCHER...) runs it on three PEs, with what NAME_arguments holds.
function(example name pattern)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/apps/examples/${name}.cu)
  scree_own_target(example_${name})
  target_compile_options(example_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
  target_link_libraries(example_${name} PRIVATE scree::scree)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_dependencies(gpu_tests example_${name})
  foreach(backend ${backends})
    expect_test(example.${name} ${backend} "${pattern}" ${ARGN} -n 3 $<TARGET_FILE:example_${name}> ${${name}_arguments})
  endforeach()
endfunction()

set(backends cpu cuda)
example(first "^30000 counts on " scree-run)
example(word_count "^stone 6$" scree-run)
example(sample_sort "^30000 keys, sorted$" scree-run)
example(embedding "^the weights sum to 268800$" scree-run)
example(particles "^3000 particles are on their PEs$" scree-run)
example(cg "^the peak is 15.452 after" scree-run)
example(lambdas "^the squares sum to 20451$" scree-run)
example(handlers "^70 vertices at depth 4, the deepest at 8$" scree-run)
example(pipeline "^512 words sum to 1536$" scree-run)
set(k_core_arguments ${CMAKE_CURRENT_SOURCE_DIR}/kite.csv 3)
example(k_core "^5 of 8 vertices are in the core$" scree-run)
target_link_libraries(example_k_core PRIVATE scree::graph)
if(MPI_FOUND)
  example(with_mpi "^9 greetings$"
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ${MPIEXEC_EXECUTABLE})
  target_link_libraries(example_with_mpi PRIVATE MPI::MPI_CXX)
else()
  scree_test(example.with_mpi cpu sh -c "echo skipped: MPI was not found && exit 77")
endif()
if(SCREE_CUDA)
  set(backends cuda)
  example(own_kernel "^1500 odd keys$" scree-run)
endif()

# Installing takes every program.
get_property(programs GLOBAL PROPERTY SCREE_PROGRAMS)
add_dependencies(gpu_tests ${programs} scree_graph mock_nvml)

set(adopt ${CMAKE_CURRENT_SOURCE_DIR}/adopt.sh prefix ${PROJECT_BINARY_DIR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
scree_test(package cpu ${adopt})
scree_test(package cuda ${adopt} -DWITH_NVCC=ON -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
scree_test(package.subproject cpu ${CMAKE_CURRENT_SOURCE_DIR}/adopt.sh subproject ${PROJECT_BINARY_DIR}
  -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DSCREE_CUDA=OFF)

# One call of the compiler reads each file by itself.
file(GLOB headers ${PROJECT_SOURCE_DIR}/*/include/scree/*.hpp ${PROJECT_BINARY_DIR}/runtime/include/scree/*.hpp)
list(TRANSFORM headers REPLACE ".*/scree/(.*)\\.hpp$" "\\1")
foreach(header ${headers})
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <scree/${header}.hpp>\n")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
endforeach()
scree_test(headers-alone cpu ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wall -Wextra -Werror
  ${api_options} ${alone})

scree_test(exports cpu ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh $<TARGET_FILE:scree>)
scree_test(layers cpu ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh)

foreach(backend cpu cuda)
  scree_test(check ${backend} ${CMAKE_CURRENT_SOURCE_DIR}/run_check.sh $<TARGET_FILE_DIR:mock_nvml>)
endforeach()
