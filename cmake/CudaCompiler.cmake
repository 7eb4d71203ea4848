# Finds the clang that compiles CUDA against our own headers, at build time and for users' programs. Sets:
#   WARPGLASS_CLANG              the compiler
#   WARPGLASS_CLANG_AT_RUN_TIME  the one that the built program looks for first
#   WARPGLASS_CUDA_FLAGS         flags for both halves of a .cu file, without include paths
#   WARPGLASS_CUDA_HOST_FLAGS    further flags for host code
#   WARPGLASS_CUDA_DEVICE_FLAGS  everything that turns a .cu file of ours into PTX; add `FILE.cu -o FILE.ptx`
#   WARPGLASS_CUDA_HEADERS       our headers, for DEPENDS
find_program(WARPGLASS_CLANG REQUIRED DOC "The clang++ that compiles CUDA"
  NAMES clang++-19 clang++-20 clang++-18 clang++-21 clang++-17 clang++-16 clang++)
set(WARPGLASS_CLANG_AT_RUN_TIME ${WARPGLASS_CLANG})
if(CMAKE_CROSSCOMPILING)
  set(WARPGLASS_CLANG_AT_RUN_TIME clang++-19)
endif()

set(WARPGLASS_CUDA_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/simt/cuda/include)
file(GLOB_RECURSE WARPGLASS_CUDA_HEADERS CONFIGURE_DEPENDS ${WARPGLASS_CUDA_INCLUDE_DIR}/*)

set(WARPGLASS_CUDA_FLAGS
  -x cuda -nocudainc -nocudalib --cuda-path=/nonexistent --cuda-gpu-arch=sm_80 --cuda-feature=+ptx78
  -Xclang -target-sdk-version=12.0  # Chooses today's way to launch a kernel.
  # Clang would delete code that nvcc keeps: endless loops, null accesses, unset arguments, casts between types.
  -fno-finite-loops -fno-delete-null-pointer-checks -Xclang -no-enable-noundef-analysis -fno-strict-aliasing
  -fno-strict-return
  # Nor may it run a load whose guard is false, which would look like a race. This attribute only forbids that.
  -mllvm -force-attribute=sanitize_thread
  # Clang unrolls whole loops up to nvcc's size, and others only for a pragma. The rest is left to simt/compile.
  -mllvm -unroll-threshold=300 -mllvm -unroll-runtime=false -mllvm -unroll-allow-partial=false
  -mllvm -unroll-max-count=4 -mllvm -unroll-partial-threshold=200
  # Sharing partly redundant indices would cost more registers than nvcc spends.
  -mllvm -enable-pre=false)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Programs then compute what they do on x86-64. The device's char would otherwise follow the host's, and be unsigned.
  list(APPEND WARPGLASS_CUDA_FLAGS -fsigned-char)
  set(WARPGLASS_CUDA_HOST_FLAGS -fsigned-char -ffp-contract=off)
endif()
set(WARPGLASS_CUDA_DEVICE_FLAGS ${WARPGLASS_CUDA_FLAGS}
  -isystem ${WARPGLASS_CUDA_INCLUDE_DIR} -include wg/prelude.h
  -mllvm -inline-threshold=20000  # As nvcc does, it inlines large lambdas, whose captures then stay in registers.
  -std=c++17 -O3 --cuda-device-only -gline-directives-only -S)

if(NOT WARPGLASS_CLANG_CHECKED STREQUAL WARPGLASS_CLANG)
  execute_process(COMMAND ${WARPGLASS_CLANG} ${WARPGLASS_CUDA_DEVICE_FLAGS} /dev/null -o /dev/null
    RESULT_VARIABLE failed ERROR_VARIABLE complaint)
  if(failed)
    message(FATAL_ERROR "${WARPGLASS_CLANG} cannot compile CUDA. Install clang 19, or set WARPGLASS_CLANG.\n${complaint}")
  endif()
  set(WARPGLASS_CLANG_CHECKED ${WARPGLASS_CLANG} CACHE INTERNAL "")
endif()
