warpglass_part(simt_timing USES simt_exec)
