warpglass_part(simt_cuda FOLDERS compiler USES Boost::program_options cereal::cereal ${CMAKE_DL_LIBS})
list(JOIN WARPGLASS_CUDA_FLAGS "\",\"" quoted_flags)
target_compile_definitions(simt_cuda PRIVATE
  WARPGLASS_CLANG="${WARPGLASS_CLANG}" WARPGLASS_CUDA_FLAGS="${quoted_flags}")
target_link_options(warpglass_simt PRIVATE LINKER:--wrap=__cxa_atexit)  # See late_destructors.cpp.

add_subdirectory(toolkit)
add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(nvrtc)
add_subdirectory(cupti)
