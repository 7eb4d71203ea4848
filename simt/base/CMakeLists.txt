warpglass_part(simt_base USES ${CMAKE_DL_LIBS})
