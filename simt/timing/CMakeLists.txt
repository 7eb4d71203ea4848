warpglass_part(simt_timing USES simt_exec)
target_compile_options(simt_timing PRIVATE -O3)
