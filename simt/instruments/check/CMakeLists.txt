warpglass_part(simt_check USES simt_gpu)
