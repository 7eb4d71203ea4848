warpglass_part(tools_stand_ins USES warpglass::simt)
target_link_libraries(tools_stand_ins PRIVATE nlohmann_json::nlohmann_json)
