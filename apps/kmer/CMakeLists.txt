data_app(kmer KERNELS counts.cu paths.cu HOST contigs.cpp main.cpp serial.cpp)
