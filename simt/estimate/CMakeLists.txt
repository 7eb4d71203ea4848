warpglass_part(simt_estimate USES simt_gpu)
