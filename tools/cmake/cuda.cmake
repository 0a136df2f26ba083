# Decides SCREE_CUDA and, if it is on, enables the language.

if(NOT DEFINED SCREE_CUDA OR SCREE_CUDA)
  find_program(SCREE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(SCREE_NVCC AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${SCREE_NVCC} CACHE FILEPATH "The CUDA compiler")
  endif()
endif()

if(NOT DEFINED SCREE_CUDA)
  # C++20 in device code came with CUDA 12.
  set(compiler ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
  set(found OFF)
  if(compiler)
    list(GET compiler 0 compiler)
    execute_process(COMMAND ${compiler} --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(found ON)
    endif()
  endif()
  if(NOT found)
    message(STATUS "No CUDA toolkit of version 12 or later: building the CPU backend only")
  endif()
  set(SCREE_CUDA ${found} CACHE BOOL "Build the CUDA backend")
endif()

if(SCREE_CUDA)
  # Machine code for Hopper, and PTX that the driver compiles for any GPU from Turing on.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "GPU architectures")
  endif()
  # One runtime for the library and the program, which a simulator can also replace.
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
