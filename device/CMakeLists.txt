add_library(scree_device INTERFACE)
set_target_properties(scree_device PROPERTIES EXPORT_NAME device)
target_include_directories(scree_device INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(scree_device INTERFACE cxx_std_20)

# CMake before 3.25.2 silently drops C++20 for nvcc. And nvcc only warns of a host function in device code, and
# then leaves the call out.
set(nvcc_options -std=c++20 --extended-lambda --Werror=cross-execution-space-call)
target_compile_options(scree_device INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${nvcc_options}>")
