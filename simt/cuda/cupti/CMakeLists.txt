# The activity API of CUPTI, through which torch.profiler hears of kernels and copies.
warpglass_pytorch_library(cupti 12 activity_api.cpp activity_log.cpp)
target_link_libraries(warpglass_cupti PRIVATE warpglass_options warpglass::simt ${CMAKE_DL_LIBS})
