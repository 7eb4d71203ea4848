warpglass_part(simt_ptx USES simt_base)
