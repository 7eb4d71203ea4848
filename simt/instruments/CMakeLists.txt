warpglass_part(simt_instruments FOLDERS profile step advice trace report
  USES simt_estimate cereal::cereal nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_subdirectory(check)
add_subdirectory(recording)
target_link_libraries(warpglass_simt PRIVATE simt_check simt_recording)
