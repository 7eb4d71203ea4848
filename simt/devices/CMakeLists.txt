warpglass_part(simt_devices USES simt_core)
target_link_libraries(simt_devices PRIVATE tomlplusplus::tomlplusplus)
warpglass_embed(simt_devices warpglass::simt::built_in_device_files
  v100.toml t4.toml a100.toml a6000.toml h100.toml tiny.toml)
