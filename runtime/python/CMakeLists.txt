# The package scree. A plain build leaves it in python/ of the build folder, and pip installs it.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python 3.10 or later was not found with its headers. On Debian and Ubuntu, run:\n"
                      "  sudo apt install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_VERSION VERSION_GREATER_EQUAL 2.10)
  message(FATAL_ERROR "nanobind 2.10 or later was not found. Run:\n  ${Python_EXECUTABLE} -m pip install -U nanobind")
endif()

# The kernels know nothing of Python. Each file takes nvcc a while, so they are compiled side by side.
add_library(scree_python_kernels STATIC core/map.cu core/operands.cu core/table.cu core/view.cpp)
scree_own_target(scree_python_kernels)
set_target_properties(scree_python_kernels PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(scree_python_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(scree_python_kernels PUBLIC scree::scree $<$<BOOL:${SCREE_CUDA}>:CUDA::cudart>)

set(CMAKE_UNITY_BUILD OFF)  # nanobind's own files cannot be joined.
nanobind_add_module(scree_python NB_SUPPRESS_WARNINGS NB_DOMAIN scree core/job.cpp core/module.cpp)
scree_own_target(scree_python)
target_link_libraries(scree_python PRIVATE scree_python_kernels)
set(package ${PROJECT_BINARY_DIR}/python/scree)
set_target_properties(scree_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

if(SCREE_WHEEL)
  install(TARGETS scree_python DESTINATION .)
else()
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/scree scree/*.py*)
  foreach(file ${files} py.typed)
    configure_file(scree/${file} ${package}/${file} COPYONLY)
  endforeach()
endif()
