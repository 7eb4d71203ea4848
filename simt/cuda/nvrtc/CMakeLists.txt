# The same NVRTC under two releases. They are separate files, so that a process in which PyTorch has loaded the older
# still finds the libnvrtc.so.13 that another package brought.
add_library(nvrtc_objects OBJECT api.cpp options.cpp program.cpp)
target_link_libraries(nvrtc_objects PUBLIC warpglass_options warpglass::simt warpglass_cudart
  PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(nvrtc_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(nvrtc_release target major minor)
  add_library(${target} SHARED version.cpp)
  target_compile_definitions(${target} PRIVATE WARPGLASS_NVRTC_MAJOR=${major} WARPGLASS_NVRTC_MINOR=${minor})
  target_link_libraries(${target} PRIVATE nvrtc_objects)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  warpglass_refuse_functions(${target} nvrtc)
endfunction()

nvrtc_release(warpglass_nvrtc 13 0)
warpglass_symbol_versions(warpglass_nvrtc nvrtc libnvrtc.so.13
  $<TARGET_OBJECTS:nvrtc_objects> $<TARGET_OBJECTS:warpglass_nvrtc>)
warpglass_toolkit_library(warpglass_nvrtc libnvrtc.so libnvrtc.so.13)

nvrtc_release(pytorch_nvrtc 12 9)
warpglass_place_for_pytorch(pytorch_nvrtc libnvrtc.so.12)
