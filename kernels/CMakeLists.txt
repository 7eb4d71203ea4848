file(GLOB sources CONFIGURE_DEPENDS *.cu)
file(GLOB headers CONFIGURE_DEPENDS *.h *.cuh)

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx)
  # The prefix maps leave "matmul.cu" in the line information, with no trace of where it was built.
  add_custom_command(
    OUTPUT ${ptx}
    COMMAND ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_DEVICE_FLAGS} -I ${PROJECT_SOURCE_DIR}
            -Wall -Wextra $<$<BOOL:${WARPGLASS_WERROR}>:-Werror> -fno-verbose-asm -fdebug-compilation-dir=.
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -ffile-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/= ${source} -o ${ptx}
    DEPENDS ${source} ${headers} ${PROJECT_SOURCE_DIR}/include/warpglass/dtype_table.h ${WARPGLASS_CUDA_HEADERS}
    COMMENT "Compiling kernels/${name}.cu to PTX"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND modules ${ptx})
endforeach()

add_library(warpglass_kernels OBJECT)
target_link_libraries(warpglass_kernels PUBLIC warpglass_options)
warpglass_embed(warpglass_kernels warpglass::kernels::embedded_ptx ${modules})
warpglass_embed(warpglass_kernels warpglass::kernels::embedded_sources ${sources} ${headers})

add_subdirectory(libraries)
