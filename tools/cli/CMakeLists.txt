file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpglass ${sources})
target_compile_definitions(warpglass PRIVATE WARPGLASS_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpglass PRIVATE
  warpglass_options
  warpglass::simt
  warpglass_workloads
  TBB::tbb
  Boost::program_options
  nlohmann_json::nlohmann_json
)
if(NOT TARGET simt_gpu)  # Until the device is built, only the host backends train.
  target_link_options(warpglass PRIVATE LINKER:--unresolved-symbols=ignore-all -rdynamic)
endif()
add_dependencies(warpglass cuda_toolkit)
