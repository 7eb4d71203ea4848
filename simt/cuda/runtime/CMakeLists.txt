# Under a name of its own, so that a program built by us never picks up NVIDIA's library instead.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_cudart SHARED ${sources})
target_include_directories(warpglass_cudart SYSTEM PUBLIC ${WARPGLASS_CUDA_INCLUDE_DIR})
target_link_libraries(warpglass_cudart PRIVATE warpglass_options warpglass::simt ${CMAKE_DL_LIBS})
target_link_options(warpglass_cudart PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
warpglass_toolkit_library(warpglass_cudart)

# The names that linkers, and programs built by NVIDIA's nvcc, ask for.
foreach(name IN ITEMS libcudart.so libcudart.so.13)
  set(link ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/lib64/${name})
  file(CREATE_LINK libwarpglass_cudart.so ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
endforeach()
