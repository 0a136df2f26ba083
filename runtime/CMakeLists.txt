configure_file(version.hpp.in include/scree/version.hpp @ONLY)

add_subdirectory(system EXCLUDE_FROM_ALL)

# scree-run reads the settings too, and must not load the library.
add_library(scree_settings OBJECT settings.cpp)
scree_own_target(scree_settings)
set_target_properties(scree_settings PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(scree_settings PUBLIC include)
target_link_libraries(scree_settings PUBLIC scree_internals)

# Shared, so that programs need not know of UCX or PMIx.
add_library(scree SHARED
  api/data_collectives.cpp api/open_epoch.cpp api/runtime.cpp api/storage.cpp
  arrays.cpp collectives.cpp epochs.cpp progress.cpp shutdown.cpp startup.cpp
  backend/cpu/apply.cpp backend/cpu/executor.cpp backend/cpu/memory.cpp backend/cpu/publisher.cpp
  backend/cuda/registry.cpp
  failure/exit_status.cpp failure/failures.cpp
  observe/reports.cpp observe/stats.cpp observe/tracer.cpp)
# It runs once, and optimising the JSON library would double the build.
set_source_files_properties(observe/reports.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_library(scree::scree ALIAS scree)
if(SCREE_CUDA)
  target_sources(scree PRIVATE backend/cuda/executor.cpp backend/cuda/kernels.cu backend/cuda/memory.cpp backend/cuda/waiter.cpp)
  target_link_libraries(scree PRIVATE CUDA::cudart)
else()
  target_sources(scree PRIVATE backend/cuda/absent.cpp)
endif()

scree_own_target(scree)
# The exit handlers, and a thread that is stuck in CUDA, must survive a dlclose.
target_link_options(scree PRIVATE LINKER:-z,nodelete)
# Programs have the rings' layout compiled into them, so each release has its own binary interface.
set_target_properties(scree PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_options(scree PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
target_include_directories(scree PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
target_link_libraries(scree PUBLIC scree_device PRIVATE scree_host scree_settings scree_system scree_dependency::JSON ${CMAKE_DL_LIBS})
