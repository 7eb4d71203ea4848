file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpglass ${sources})
target_compile_definitions(warpglass PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpglass PRIVATE
  warpglass_options
  warpglass::simt
  warpglass_workloads
  tools_course
  tools_serve
  tools_setup
  tools_stand_ins
  TBB::tbb
  Boost::program_options
  nlohmann_json::nlohmann_json
)
add_dependencies(warpglass cuda_toolkit)

# Building one program leaves the precompiled prelude where every later one finds it: see simt/cuda/compiler/cache.h.
file(CONFIGURE OUTPUT first.cu CONTENT "int main() {}\n")
set(first_build ${CMAKE_COMMAND} -E env WARPGLASS_CACHE=${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/cache
  $<TARGET_FILE:warpglass> cc first.cu -o first)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET warpglass POST_BUILD COMMAND ${first_build} -O2 COMMAND ${first_build} VERBATIM)
endif()
set_property(TARGET warpglass APPEND PROPERTY LINK_DEPENDS ${WARPGLASS_CUDA_HEADERS})
