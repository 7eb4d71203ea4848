file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpglass ${sources})
target_compile_definitions(warpglass PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpglass PRIVATE
  warpglass_options
  warpglass::simt
  warpglass_workloads
  tools_course
  TBB::tbb
  Boost::program_options
  nlohmann_json::nlohmann_json
)
add_dependencies(warpglass cuda_toolkit)
