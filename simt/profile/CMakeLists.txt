warpglass_part(simt_profile USES simt_core simt_devices nlohmann_json::nlohmann_json)
