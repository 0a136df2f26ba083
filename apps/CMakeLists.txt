add_library(scree_io STATIC
  io/byte_source.cpp io/foreign_formats.cpp io/gunzip.cpp io/input_path.cpp io/unpacking.cpp
  io/lines.cpp io/output_file.cpp io/shared_text.cpp io/text_stream.cpp
  io/column_names.cpp io/dialect.cpp io/point_file.cpp io/table.cpp io/table_header.cpp
  io/edge_columns.cpp io/edge_list.cpp io/edge_shapes.cpp io/vertex_names.cpp
  io/dimacs.cpp io/graph_file.cpp io/graph_reader.cpp io/graphalytics.cpp io/matrix_market.cpp io/metis.cpp
  io/sequence_file.cpp io/shared_sequences.cpp)
scree_own_target(scree_io)
set_target_properties(scree_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(scree_io PRIVATE -fno-semantic-interposition)
target_include_directories(scree_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(scree_io PUBLIC scree::scree scree_decoding PRIVATE scree_dependency::zlib)
if(TARGET scree_dependency::libarchive)
  target_sources(scree_io PRIVATE io/archive.cpp io/archive_members.cpp)
  target_compile_definitions(scree_io PRIVATE SCREE_LIBARCHIVE)
  target_link_libraries(scree_io PRIVATE scree_dependency::libarchive)
endif()

add_subdirectory(graph/library)

# Within another project only scree::graph can be built.
if(NOT SCREE_BUILD_PROGRAMS)
  return()
endif()

add_library(scree_app STATIC common/app.cpp common/memory.cpp)
scree_own_target(scree_app)
target_include_directories(scree_app PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(scree_app PUBLIC scree::scree scree_common PRIVATE scree_dependency::JSON)

foreach(app gups histogram gather)
  scree_program(scree-${app} ${app}/${app}.cu)
  target_link_libraries(scree-${app} PRIVATE scree_app)
endforeach()

# An app that reads files. It names its sources in its own folder.
function(data_app app)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "KERNELS;HOST")
  # Most of nvcc's time goes into headers, and CMake's unity builds leave CUDA files out before 3.31.
  if(CMAKE_UNITY_BUILD AND SCREE_CUDA)
    list(TRANSFORM arg_KERNELS REPLACE ".+" "#include \"${app}/\\0\"\n")
    string(JOIN "" includes ${arg_KERNELS})
    set(arg_KERNELS ${CMAKE_CURRENT_BINARY_DIR}/${app}_kernels.cu)
    file(CONFIGURE OUTPUT ${arg_KERNELS} CONTENT "${includes}")
  endif()
  scree_program(scree-${app} ${arg_KERNELS} ${arg_HOST})
  target_link_libraries(scree-${app} PRIVATE scree_app scree_io)
endfunction()

foreach(app graph kmeans kmer)
  add_subdirectory(${app})
endforeach()

add_custom_target(demo_programs)
add_dependencies(demo_programs scree-run scree-gups scree-graph)
