# The folder that build files take for a CUDA toolkit. It has the same place in the build tree and when installed.
set(WARPGLASS_TOOLKIT lib/warpglass/cuda CACHE INTERNAL "")
set(toolkit ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT})

# warpglass_toolkit_library(TARGET): puts a shared library in lib64, where `warpglass cc` and `warpglass env` look.
function(warpglass_toolkit_library target)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/lib64
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..")
  install(TARGETS ${target} LIBRARY DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
  add_dependencies(cuda_toolkit ${target})
endfunction()

add_custom_command(OUTPUT headers.stamp DEPENDS ${WARPGLASS_CUDA_HEADERS} COMMENT "Copying the CUDA headers"
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${WARPGLASS_CUDA_INCLUDE_DIR} ${toolkit}/include
  COMMAND ${CMAKE_COMMAND} -E touch headers.stamp)
add_custom_target(cuda_headers DEPENDS headers.stamp)
add_dependencies(warpglass_simt cuda_headers)
add_custom_target(cuda_toolkit ALL)

configure_file(nvcc ${toolkit}/bin/nvcc COPYONLY)
foreach(alias IN ITEMS cudart_static.a cudadevrt.a culibos.a cuda.so nvToolsExt.so)
  configure_file(runtime_alias.ld ${toolkit}/lib64/lib${alias} COPYONLY)
  install(FILES ${toolkit}/lib64/lib${alias} DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
endforeach()
file(WRITE ${toolkit}/nvvm/libdevice/README "CMake recognises a CUDA toolkit by this folder.\n")
install(DIRECTORY ${toolkit}/bin ${toolkit}/include ${toolkit}/nvvm DESTINATION ${WARPGLASS_TOOLKIT}
  USE_SOURCE_PERMISSIONS)

add_library(no_driver MODULE no_driver.cpp)
target_link_libraries(no_driver PRIVATE warpglass_options warpglass::simt)
set_target_properties(no_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${toolkit}/no-driver INSTALL_RPATH "$ORIGIN/../../..")
install(TARGETS no_driver LIBRARY DESTINATION ${WARPGLASS_TOOLKIT}/no-driver)
add_dependencies(cuda_toolkit no_driver)
