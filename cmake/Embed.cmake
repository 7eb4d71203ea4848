# warpglass_embed(TARGET FUNCTION file...) builds text files, which may be generated, into a target of the current folder.
# FUNCTION is a qualified name. Declare it yourself, with simt/base/embedded.h; it returns the files in the order given:
#   std::span<const EmbeddedFile> FUNCTION();
function(warpglass_embed target function)
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  set(files)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    list(APPEND files ${file})
  endforeach()
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The command above runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  string(REGEX MATCH "^(.*)::([^:]+)$" matched ${FUNCTION})
  set(code "#include <span>\n\n#include \"simt/base/embedded.h\"\n\nnamespace ${CMAKE_MATCH_1} {\n\n")
  string(APPEND code "std::span<const warpglass::EmbeddedFile> ${CMAKE_MATCH_2}() {\n"
                     "  using namespace std::string_view_literals;\n"
                     "  static constexpr warpglass::EmbeddedFile kFiles[] = {\n")
  foreach(file IN LISTS FILES)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND code "{\"${name}\", R\"embedded_file(${text})embedded_file\"sv},\n")
  endforeach()
  file(WRITE ${OUTPUT} "${code}  };\n  return kFiles;\n}\n\n}\n")
endif()
