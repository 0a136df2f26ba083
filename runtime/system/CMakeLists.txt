# The library and the programs both link this, so it may use nothing else of the library but headers.
add_library(scree_system STATIC id_list.cpp locality.cpp output_file.cpp process_limits.cpp)
scree_own_target(scree_system)
set_target_properties(scree_system PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(scree_system PUBLIC scree_internals)
