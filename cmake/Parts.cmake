# What every target of ours is compiled with.
add_library(warpglass_options INTERFACE)
target_include_directories(warpglass_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpglass_options INTERFACE fmt::fmt)
# Without contraction, a multiply and an add round twice on every host, so results do not depend on the processor.
target_compile_options(warpglass_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno -fno-semantic-interposition
  $<$<BOOL:${WARPGLASS_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Char is then as on x86-64. The notes that are turned off concern code from before GCC 10.
  target_compile_options(warpglass_options INTERFACE -fsigned-char -Wno-psabi)
elseif(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(FATAL_ERROR "Warpglass runs on x86_64 and aarch64, and this is ${CMAKE_SYSTEM_PROCESSOR}.")
endif()

if(WARPGLASS_HOST_SIMD)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null OUTPUT_VARIABLE macros ERROR_QUIET)
  set(width Portable)
  if(macros MATCHES "__AVX512VL__")
    set(width Avx512)
  elseif(macros MATCHES "__AVX2__")
    set(width Avx2)
  endif()
  target_compile_definitions(warpglass_options INTERFACE WARPGLASS_ONLY_SIMD=${width})
endif()

if(WARPGLASS_SANITIZE)
  # This level overrides a folder's own. Only the loops that tests spend their time in are worth optimising at all.
  set(hot "$<IN_LIST:$<TARGET_PROPERTY:NAME>,simt_isa;simt_exec;simt_timing;simt_check;tensor_backend>")
  string(REPLACE ";" "$<SEMICOLON>" hot "${hot}")
  target_compile_options(warpglass_options INTERFACE
    -fsanitize=${WARPGLASS_SANITIZE} -fno-sanitize-recover=all -g1 $<IF:${hot},-Og,-O0>)
  add_link_options(-fsanitize=${WARPGLASS_SANITIZE})
endif()

# warpglass_part(NAME [FOLDERS folder...] [USES target...]): the .cpp files of the current folder, and of those named,
# as one object library.
function(warpglass_part name)
  cmake_parse_arguments(PART "" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM PART_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PART_FOLDERS})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC warpglass_options ${PART_USES})
endfunction()
