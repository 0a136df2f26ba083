data_app(kmeans KERNELS steps.cu HOST blobs.cpp kmeans.cpp main.cpp serial.cpp)
