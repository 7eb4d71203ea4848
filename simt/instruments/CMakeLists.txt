warpglass_part(simt_instruments FOLDERS profile advice trace report
  USES simt_estimate cereal::cereal nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_subdirectory(check)
target_link_libraries(warpglass_simt PRIVATE simt_check)


# The report's scripts are joined in the order of their paths, so common/ comes first. main.js starts them.
set(page ${PROJECT_SOURCE_DIR}/tools/report)
file(GLOB page_parts CONFIGURE_DEPENDS ${page}/*/*.css ${page}/*/*.js)
warpglass_embed(simt_instruments warpglass::simt::page_files ${page}/page.html ${page_parts} ${page}/main.js)
