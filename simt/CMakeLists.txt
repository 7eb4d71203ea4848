# In order: a folder may use only those before it.
set(parts base arch isa ptx compile exec timing gpu estimate instruments cuda)

add_library(warpglass_simt SHARED)
add_library(warpglass::simt ALIAS warpglass_simt)
foreach(part IN LISTS parts)
  add_subdirectory(${part})
  target_link_libraries(warpglass_simt PRIVATE simt_${part})
endforeach()
