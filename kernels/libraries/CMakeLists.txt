# The libraries are CUDA programs that link our runtime; Thrust and CUB are headers alone. All go into the toolkit folder.
set(toolkit ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT})
file(GLOB public_headers CONFIGURE_DEPENDS include/*.h include/wg/*.h)
file(GLOB template_parts CONFIGURE_DEPENDS include/wg/thrust/*.h include/wg/cub/*.h)
file(GLOB private_headers CONFIGURE_DEPENDS *.cuh */*.cuh ../*.h ../*.cuh)

add_custom_command(OUTPUT headers.stamp DEPENDS ${public_headers} ${template_parts} COMMENT "Copying the libraries' headers"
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
include(TemplateHeaders.cmake)

# cuda_objects(NAME source...): compiles the sources of a library, and sets `objects`. A source in kernels/ brings the
# PTX that was built for the tensor library.
function(cuda_objects name)
  set(objects)
  set(common -I ${PROJECT_SOURCE_DIR} -I ${CMAKE_CURRENT_SOURCE_DIR}/include -idirafter ${toolkit}/include -Wall -Wextra
    $<$<BOOL:${WARPGLASS_WERROR}>:-Werror> -fdebug-compilation-dir=. -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/kernels/=)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    set(out ${name}_${stem})
    set(built_ptx)
    set(make_ptx ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_DEVICE_FLAGS} ${common} -fno-verbose-asm ${source} -o ${out}.ptx)
    if(source STREQUAL ${PROJECT_SOURCE_DIR}/kernels/${stem}.cu)
      set(built_ptx ${PROJECT_BINARY_DIR}/kernels/${stem}.ptx)
      set(make_ptx ${CMAKE_COMMAND} -E copy ${built_ptx} ${out}.ptx)
    endif()
    add_custom_command(
      OUTPUT ${out}.o BYPRODUCTS ${out}.ptx
      COMMAND ${make_ptx}
      COMMAND truncate --size=+1 ${out}.ptx  # The runtime reads up to a zero byte.
      COMMAND ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_FLAGS} ${common} -isystem ${WARPGLASS_CUDA_INCLUDE_DIR}
              -include wg/prelude.h -std=c++17 --cuda-host-only -Qunused-arguments -fPIC ${WARPGLASS_CUDA_HOST_FLAGS}
              -Xclang -fcuda-include-gpubinary -Xclang ${out}.ptx -c ${source} -o ${out}.o
      DEPENDS ${source} ${built_ptx} ${jump_tables} ${public_headers} ${private_headers} ${WARPGLASS_CUDA_HEADERS}
      COMMENT "Compiling ${stem}.cu for ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/${out}.o)
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

# cuda_library(NAMES VERSION PYTORCH_VERSION source...): what -lNAME links, for each name. Like the runtime, it has a
# file name of its own. PyTorch reaches it through empty libraries, which a wheel holds more cheaply than copies.
function(cuda_library names version pytorch_version)
  list(GET names 0 name)
  cuda_objects(${name} ${ARGN})
  list(TRANSFORM names REPLACE "(.+)" "lib\\1.so" OUTPUT_VARIABLE aliases)
  list(TRANSFORM aliases APPEND .${version} OUTPUT_VARIABLE sonames)
  add_library(warpglass_${name} SHARED ${objects})
  set_target_properties(warpglass_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(warpglass_${name} PRIVATE warpglass_cudart)
  add_dependencies(warpglass_${name} library_headers)
  target_link_options(warpglass_${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,defs)
  warpglass_refuse_functions(warpglass_${name} ${name})
  warpglass_toolkit_library(warpglass_${name} ${aliases} ${sonames})
  if(NOT pytorch_version EQUAL version)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    foreach(each IN LISTS names)
      add_library(pytorch_${each} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
      target_link_options(pytorch_${each} PRIVATE LINKER:--no-as-needed)
      target_link_libraries(pytorch_${each} PRIVATE warpglass_${name})
      warpglass_place_for_pytorch(pytorch_${each} lib${each}.so.${pytorch_version})
      list(APPEND sonames lib${each}.so.${pytorch_version})
    endforeach()
  endif()
  warpglass_symbol_versions(warpglass_${name} ${name} "${sonames}" ${objects} $<TARGET_OBJECTS:warpglass_${name}>)
endfunction()

cuda_library("cublas;cublasLt" 13 12 cublas/gemm.cu cublas/handles.cu cublas/lt_descriptors.cu cublas/lt_matmul.cu
  cublas/matrices.cu cublas/product.cu cublas/solvers.cu cublas/vectors.cu kernel_names.cu ../matmul.cu ../matmul_tensor_core.cu)
cuda_library(curand 10 10 curand/generators.cu)
cuda_library(cufft 12 11 cufft/transforms.cu)

# pytorch_library(NAME VERSION source...): a library with no header, which only PyTorch calls.
function(pytorch_library name version)
  cuda_objects(${name} ${ARGN})
  warpglass_pytorch_library(${name} ${version} ${objects})
  add_dependencies(warpglass_${name} library_headers)
  target_link_options(warpglass_${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,defs)
endfunction()

pytorch_library(cusolver 11 cusolver/dense.cu)
pytorch_library(cudnn 9 cudnn/channels_last.cu cudnn/convolutions.cu cudnn/descriptors.cu cudnn/graphs.cu
  cudnn/handles.cu kernel_names.cu ../convolution.cu)
foreach(name IN ITEMS cublas cudnn)
  add_dependencies(warpglass_${name} warpglass_kernels)
  target_link_options(warpglass_${name} PRIVATE LINKER:--wrap=__cudaRegisterFunction)  # See kernel_names.cu.
endforeach()
