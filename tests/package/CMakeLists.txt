# A user's project, built against an installed Scree.
cmake_minimum_required(VERSION 3.22)
project(first LANGUAGES CXX)
if(WITH_NVCC)
  enable_language(CUDA)
endif()
find_package(scree REQUIRED)

add_executable(first first.cu)
target_link_libraries(first PRIVATE scree::scree)
if(NOT WITH_NVCC)
  set_source_files_properties(first.cu PROPERTIES LANGUAGE CXX)
endif()
