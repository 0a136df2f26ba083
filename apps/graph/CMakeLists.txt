data_app(graph
  KERNELS bfs.cu color.cu components.cu pagerank.cu sssp.cu
  HOST build.cpp kronecker.cpp main.cpp numbering.cpp serial.cpp)
