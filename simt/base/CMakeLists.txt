warpglass_part(simt_base)
