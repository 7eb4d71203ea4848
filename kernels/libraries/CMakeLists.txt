# cuBLAS and cuRAND are CUDA programs that link our runtime; Thrust is headers alone. All go into the toolkit folder.
set(toolkit ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT})
file(GLOB public_headers CONFIGURE_DEPENDS include/*.h include/wg/*.h)
file(GLOB thrust_parts CONFIGURE_DEPENDS include/wg/thrust/*.h)
file(GLOB private_headers CONFIGURE_DEPENDS *.cuh */*.cuh ../*.h ../*.cuh ../matmul.cu)

add_custom_command(OUTPUT headers.stamp DEPENDS ${public_headers} ${thrust_parts} COMMENT "Copying the libraries' headers"
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/include ${toolkit}/include
  COMMAND ${CMAKE_COMMAND} -E touch headers.stamp)
# The tables by which cuRAND's generators jump ahead are computed from their recurrences.
add_executable(curand_jump_tables curand/jump_tables.cpp)
target_link_libraries(curand_jump_tables PRIVATE fmt::fmt)
set(jump_tables ${toolkit}/include/wg/random_jumps.h)
add_custom_command(OUTPUT ${jump_tables} DEPENDS curand_jump_tables headers.stamp COMMENT "Computing cuRAND's jump tables"
  COMMAND curand_jump_tables > ${jump_tables})
add_custom_target(library_headers DEPENDS headers.stamp ${jump_tables})
add_dependencies(cuda_toolkit library_headers)
include(ThrustHeaders.cmake)

# cuda_library(NAME VERSION source...): what -lNAME links. Like the runtime, it has a file name of its own.
function(cuda_library name version)
  set(common -I ${PROJECT_SOURCE_DIR} -I ${CMAKE_CURRENT_SOURCE_DIR}/include -idirafter ${toolkit}/include -Wall -Wextra
    $<$<BOOL:${WARPGLASS_WERROR}>:-Werror> -fdebug-compilation-dir=. -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/kernels/=)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    add_custom_command(
      OUTPUT ${stem}.o BYPRODUCTS ${stem}.ptx
      COMMAND ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_DEVICE_FLAGS} ${common} -fno-verbose-asm ${source} -o ${stem}.ptx
      COMMAND truncate --size=+1 ${stem}.ptx  # The runtime reads up to a zero byte.
      COMMAND ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_FLAGS} ${common} -isystem ${WARPGLASS_CUDA_INCLUDE_DIR}
              -include wg/prelude.h -std=c++17 --cuda-host-only -Qunused-arguments -fPIC
              -Xclang -fcuda-include-gpubinary -Xclang ${stem}.ptx -c ${source} -o ${stem}.o
      DEPENDS ${source} ${jump_tables} ${public_headers} ${private_headers} ${WARPGLASS_CUDA_HEADERS}
      COMMENT "Compiling ${stem}.cu for ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${stem}.o)
  endforeach()

  set(soname lib${name}.so.${version})
  add_library(warpglass_${name} SHARED ${objects})
  set_target_properties(warpglass_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(warpglass_${name} PRIVATE warpglass_cudart)
  add_dependencies(warpglass_${name} library_headers)
  target_link_options(warpglass_${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,defs)
  warpglass_refuse_functions(warpglass_${name} ${name})
  warpglass_symbol_versions(warpglass_${name} ${name} ${soname} ${objects} $<TARGET_OBJECTS:warpglass_${name}>)
  warpglass_toolkit_library(warpglass_${name} lib${name}.so ${soname})
endfunction()

cuda_library(cublas 13 cublas/gemm.cu cublas/handles.cu cublas/matrices.cu cublas/vectors.cu)
file(CREATE_LINK libwarpglass_cublas.so ${toolkit}/lib64/libcublasLt.so SYMBOLIC)
install(FILES ${toolkit}/lib64/libcublasLt.so DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
cuda_library(curand 10 curand/generators.cu)
