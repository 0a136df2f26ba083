scree_program(scree-check main.cpp survey.cpp trial.cu)
target_compile_definitions(scree-check PRIVATE SCREE_TOOLKIT="$<$<BOOL:${SCREE_CUDA}>:${CUDAToolkit_VERSION}>")
target_link_libraries(scree-check PRIVATE scree_static scree_topology scree_dependency::UCX)
