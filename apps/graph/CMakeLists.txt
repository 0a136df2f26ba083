data_app(graph
  KERNELS bfs.cu cdlp.cu color.cu components.cu pagerank.cu push.cu sssp.cu triangles.cu
  HOST kronecker.cpp main.cpp serial.cpp)
target_link_libraries(scree-graph PRIVATE scree_graph_objects)
