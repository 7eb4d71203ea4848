add_executable(bench_kernels main.cpp)
target_link_libraries(bench_kernels PRIVATE warpglass_options warpglass::tensor)
