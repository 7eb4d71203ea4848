# Joins the page's parts into one file, which has the same place in the build tree and when installed. To write a
# report, simt/instruments/report/page.cpp puts a run in place of @RUN@.

file(GLOB styles CONFIGURE_DEPENDS */*.css)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js */*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${styles} ${modules})

foreach(file IN LISTS styles)
  file(READ ${file} text)
  string(APPEND STYLES "${text}")
endforeach()

# The import map gives each module a data: URL that holds its text, so importing it needs no other file.
foreach(module IN LISTS modules)
  file(READ ${module} text)
  foreach(special "%" "#" "<" "\"" "\\" "\n")  # To a URL, to HTML or to JSON.
    string(HEX "${special}" code)
    string(REPLACE "${special}" "%${code}" text "${text}")
  endforeach()
  string(APPEND MODULES "${separator}\"${module}\": \"data:text/javascript,${text}\"")
  set(separator ",\n")
endforeach()

set(RUN @RUN@)
configure_file(page.html ${PROJECT_BINARY_DIR}/lib/warpglass/report.html @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/warpglass/report.html DESTINATION lib/warpglass)
