# In order: a folder may use only those before it.
set(parts storage backend device autograd ops nn compare checkpoint)

add_library(warpglass_tensor SHARED)
add_library(warpglass::tensor ALIAS warpglass_tensor)
target_link_libraries(warpglass_tensor PUBLIC warpglass::simt PRIVATE warpglass_kernels)
foreach(part IN LISTS parts)
  add_subdirectory(${part})
  target_link_libraries(warpglass_tensor PRIVATE tensor_${part})
endforeach()
