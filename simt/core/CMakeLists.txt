warpglass_part(simt_core)
