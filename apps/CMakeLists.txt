add_library(scree_app STATIC common/app.cpp)
scree_own_target(scree_app)
target_compile_options(scree_app PRIVATE -Og)  # it only parses and prints, and builds in half the time
target_include_directories(scree_app PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(scree_app PUBLIC scree::scree PRIVATE scree_dependency::CLI11 scree_dependency::JSON)

foreach(app gups histogram gather)
  scree_program(scree-${app} ${app}/${app}.cu)
  target_link_libraries(scree-${app} PRIVATE scree_app)
endforeach()
