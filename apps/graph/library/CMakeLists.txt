# scree-graph uses the readers' internals too, so it links these objects in place of the shared library.
add_library(scree_graph_objects OBJECT build.cpp files.cpp numbering.cpp)
scree_own_target(scree_graph_objects)
set_target_properties(scree_graph_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(scree_graph_objects PRIVATE -fno-semantic-interposition)
target_include_directories(scree_graph_objects PUBLIC include)
target_link_libraries(scree_graph_objects PUBLIC scree_io)

add_library(scree_graph SHARED)
add_library(scree::graph ALIAS scree_graph)
scree_own_target(scree_graph)
target_include_directories(scree_graph SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(scree_graph PUBLIC scree PRIVATE scree_graph_objects)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(scree_graph PRIVATE LINKER:--version-script=${exports})
set_target_properties(scree_graph PROPERTIES EXPORT_NAME graph INSTALL_RPATH "$ORIGIN" LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
