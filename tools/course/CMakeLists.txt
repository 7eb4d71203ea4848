warpglass_part(tools_course USES warpglass_workloads)
target_link_libraries(tools_course PRIVATE
  Boost::headers LibArchive::LibArchive nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
