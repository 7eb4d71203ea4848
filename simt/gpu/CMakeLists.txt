warpglass_part(simt_gpu USES simt_timing)
