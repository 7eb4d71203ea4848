pkg_check_modules(RUNTIME_LIBRARIES REQUIRED IMPORTED_TARGET capstone libdw libelf liblz4 libzstd)

# Under a name of its own, so that a program built by us never picks up NVIDIA's library instead.
file(GLOB sources CONFIGURE_DEPENDS *.cpp labels/*.cpp queue/*.cpp races/*.cpp)
add_library(warpglass_cudart SHARED ${sources})
target_include_directories(warpglass_cudart SYSTEM PUBLIC ${WARPGLASS_CUDA_INCLUDE_DIR})
target_link_libraries(warpglass_cudart PRIVATE warpglass_options warpglass::simt PkgConfig::RUNTIME_LIBRARIES
  ${CMAKE_DL_LIBS})
warpglass_refuse_functions(warpglass_cudart cudart)
warpglass_symbol_versions(warpglass_cudart cuda "libcudart.so.12;libcudart.so.13" $<TARGET_OBJECTS:warpglass_cudart>)
warpglass_toolkit_library(warpglass_cudart libcudart.so libcudart.so.12 libcudart.so.13)
