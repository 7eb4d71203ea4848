# What every target of ours is compiled with.
add_library(warpglass_options INTERFACE)
target_include_directories(warpglass_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpglass_options INTERFACE fmt::fmt)
# Without contraction, a multiply and an add round twice on every host, so results do not depend on the processor.
target_compile_options(warpglass_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno -fno-semantic-interposition
  $<$<BOOL:${WARPGLASS_WERROR}>:-Werror>)

# warpglass_part(NAME [FOLDERS folder...] [USES target...]): the .cpp files of the current folder, and of those named,
# as one object library.
function(warpglass_part name)
  cmake_parse_arguments(PART "" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM PART_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PART_FOLDERS})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC warpglass_options ${PART_USES})
endfunction()
