warpglass_part(simt_compile FOLDERS translate ir passes cost USES simt_isa simt_ptx simt_arch)
