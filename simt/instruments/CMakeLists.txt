warpglass_part(simt_instruments USES simt_gpu simt_profile ${CMAKE_DL_LIBS})
