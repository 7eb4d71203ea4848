pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

warpglass_part(simt_cuda FOLDERS compiler USES Boost::program_options cereal::cereal PkgConfig::LIBELF ${CMAKE_DL_LIBS})
list(JOIN WARPGLASS_CUDA_FLAGS "\",\"" quoted_flags)
list(TRANSFORM WARPGLASS_CUDA_HOST_FLAGS REPLACE ".+" "\"\\0\"" OUTPUT_VARIABLE quoted_host_flags)
list(JOIN quoted_host_flags "," quoted_host_flags)
target_compile_definitions(simt_cuda PRIVATE
  WARPGLASS_CLANG="${WARPGLASS_CLANG_AT_RUN_TIME}" WARPGLASS_CUDA_FLAGS="${quoted_flags}"
  WARPGLASS_CUDA_HOST_FLAGS=${quoted_host_flags})
target_link_options(warpglass_simt PRIVATE LINKER:--wrap=__cxa_atexit)  # See late_destructors.cpp.

add_subdirectory(toolkit)
add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(nvrtc)
add_subdirectory(cupti)
