data_app(kmer KERNELS counts.cu links.cu paths.cu segments.cu HOST contigs.cpp main.cpp serial.cpp)
