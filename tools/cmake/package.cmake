# The Debian package, which `cpack` makes in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Scree contributors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler, cmake, ibverbs-providers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_PACKAGE_DESCRIPTION "The libraries with their headers and CMake package, the tools, the apps and the manual.\n")

if(SCREE_CUDA)
  # NVIDIA's packages tell dpkg-shlibdeps nothing, and a toolkit need not come from a package at all.
  file(REAL_PATH ${CUDA_cudart_LIBRARY} cudart)
  execute_process(COMMAND dpkg-query --search ${cudart} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([a-z0-9.+-]+):")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS ${CMAKE_MATCH_1})
  else()
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS
      ", cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR} | libcudart${CUDAToolkit_VERSION_MAJOR}")
  endif()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "It has the CUDA backend, and needs libcudart.so.${CUDAToolkit_VERSION_MAJOR}.")
else()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "It has the CPU backend only.")
endif()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
