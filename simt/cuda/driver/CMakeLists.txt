# The driver API is a thin layer over the runtime, so the two share one device however they are loaded.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_cuda SHARED ${sources})
target_link_libraries(warpglass_cuda PRIVATE warpglass_options warpglass::simt warpglass_cudart ${CMAKE_DL_LIBS})
target_link_options(warpglass_cuda PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:-z,defs)
warpglass_refuse_functions(warpglass_cuda cuda)
warpglass_toolkit_library(warpglass_cuda libcuda.so libcuda.so.1)
