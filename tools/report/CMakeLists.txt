# Joins the page's parts into one file, which has the same place in the build tree and when installed. To write a
# report, simt/instruments/report/page.cpp puts a run in place of @RUN@.

# join_files(VARIABLE pattern...): the text of the files that match, in the order of the patterns and then of the paths.
function(join_files variable)
  foreach(pattern IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS ${pattern})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    foreach(file IN LISTS files)
      file(READ ${file} text)
      string(APPEND joined "${text}")
    endforeach()
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

join_files(STYLES */*.css)
join_files(SCRIPTS */*.js main.js)  # common/ comes first, and main.js starts them.
set(RUN @RUN@)
configure_file(page.html ${PROJECT_BINARY_DIR}/lib/warpglass/report.html @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/warpglass/report.html DESTINATION lib/warpglass)
