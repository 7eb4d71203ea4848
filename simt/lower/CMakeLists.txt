warpglass_part(simt_lower USES simt_isa simt_ptx simt_devices)
