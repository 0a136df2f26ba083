data_app(kmeans
  KERNELS assignment.cu seeder.cu share.cu sums.cu
  HOST blobs.cpp kmeans.cpp lloyd.cpp main.cpp serial.cpp simd.cpp spares.cpp)
