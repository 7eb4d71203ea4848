# In order: a folder may use only those before it.
set(parts data models training)

add_library(warpglass_workloads STATIC)
target_link_libraries(warpglass_workloads PUBLIC warpglass::tensor)
foreach(part IN LISTS parts)
  add_subdirectory(${part})
  target_link_libraries(warpglass_workloads PRIVATE workloads_${part})
endforeach()

# The lessons and the capstone's starters lie next to the toolkit, in the build tree and when installed.
foreach(folder IN ITEMS lessons capstone)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set(copy ${PROJECT_BINARY_DIR}/lib/warpglass/${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${source}/*)
  add_custom_command(OUTPUT ${folder}.stamp DEPENDS ${files} COMMENT "Copying workloads/${folder}"
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${copy}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${source} ${copy}
    COMMAND ${CMAKE_COMMAND} -E touch ${folder}.stamp)
  install(DIRECTORY ${source} DESTINATION lib/warpglass)
endforeach()
add_custom_target(course_files DEPENDS lessons.stamp capstone.stamp)
add_dependencies(warpglass_workloads course_files)
