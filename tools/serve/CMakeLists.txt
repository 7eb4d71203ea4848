find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(SQLiteCpp REQUIRED)
pkg_check_modules(MD4C REQUIRED IMPORTED_TARGET md4c-html)
find_path(WARPGLASS_CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED NO_CMAKE_FIND_ROOT_PATH
  DOC "CodeMirror 5, as Debian's libjs-codemirror has it")

warpglass_part(tools_serve USES warpglass_workloads)
target_link_libraries(tools_serve PRIVATE
  Boost::headers nlohmann_json::nlohmann_json PkgConfig::MD4C SQLiteCpp SQLite::SQLite3 ZLIB::ZLIB)

# All that is in public/ is served. Our own files keep their paths within tools/, so that their imports hold.
set(folder ${PROJECT_BINARY_DIR}/lib/warpglass/serve)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tools page/*.html page/*.js page/*.css)
foreach(file IN LISTS files ITEMS report/common/dom.js report/styles/colours.css report/styles/base.css)
  configure_file(../${file} ${folder}/public/${file} COPYONLY)
endforeach()
foreach(file lib/codemirror.js lib/codemirror.css mode/clike/clike.js addon/comment/comment.js
    addon/edit/closebrackets.js addon/edit/matchbrackets.js)
  cmake_path(GET file FILENAME name)
  configure_file(${WARPGLASS_CODEMIRROR}/${file} ${folder}/public/codemirror/${name} COPYONLY)
endforeach()
foreach(file lesson.md starter.cu)
  configure_file(playground/${file} ${folder}/playground/${file} COPYONLY)
endforeach()
install(DIRECTORY ${folder} DESTINATION lib/warpglass)
