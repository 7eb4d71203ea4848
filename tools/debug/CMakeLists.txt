# A library that only `warpglass debug` and the programs it starts load, so nothing else needs libedit.
pkg_check_modules(DEBUGGER_LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf libedit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_debugger MODULE ${sources})
target_link_libraries(warpglass_debugger PRIVATE
  warpglass_options warpglass::simt Boost::program_options nlohmann_json::nlohmann_json PkgConfig::DEBUGGER_LIBRARIES)
set_target_properties(warpglass_debugger PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpglass INSTALL_RPATH "$ORIGIN/.."
  CXX_VISIBILITY_PRESET hidden)
install(TARGETS warpglass_debugger LIBRARY DESTINATION lib/warpglass)
add_dependencies(warpglass warpglass_debugger)
