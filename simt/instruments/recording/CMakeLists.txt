warpglass_part(simt_recording USES simt_gpu nlohmann_json::nlohmann_json)
