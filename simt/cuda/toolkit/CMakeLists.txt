# The folder that build files take for a CUDA toolkit. It has the same place in the build tree and when installed.
set(WARPGLASS_TOOLKIT lib/warpglass/cuda CACHE INTERNAL "")
set(toolkit ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT})

# warpglass_toolkit_library(TARGET alias...): puts a shared library in lib64, where `warpglass cc` and `warpglass env`
# look, under its own name and under NVIDIA's.
function(warpglass_toolkit_library target)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/lib64
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..")
  install(TARGETS ${target} LIBRARY DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
  add_dependencies(cuda_toolkit ${target})
  foreach(alias IN LISTS ARGN)
    set(link ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/lib64/${alias})
    file(CREATE_LINK lib${target}.so ${link} SYMBOLIC)
    install(FILES ${link} DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
  endforeach()
endfunction()

# warpglass_symbol_versions(TARGET PREFIX VERSION object...): gives each function PREFIX* two versions. Programs that
# NVIDIA's tools built ask for VERSION. Ours ask for one that only we have, so that they still reach us in a process
# that has loaded NVIDIA's library as well, as one that imports PyTorch has. VERSION is a list if the file
# stands for several libraries.
function(warpglass_symbol_versions target prefix version)
  list(JOIN version " " versions)
  list(JOIN version " {};\n" version_nodes)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/versions.map.in ${stem}.map @ONLY)
  add_custom_command(TARGET ${target} PRE_LINK COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/alias-symbols ${prefix} ${versions} ${stem}.ld ${ARGN})
  # Only GNU ld takes a version in the name of an alias.
  target_link_options(${target} PRIVATE -fuse-ld=bfd LINKER:--version-script=${stem}.map ${stem}.ld LINKER:-z,nodelete)
endfunction()

# read_unsupported(NAME VARIABLE): the lines of a list in unsupported/, but for comments.
function(read_unsupported name variable)
  set(list ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/unsupported/${name}.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines REGEX "^[^#]")
  set(${variable} "${lines}" PARENT_SCOPE)
endfunction()

# warpglass_refuse_functions(TARGET LIBRARY): exports the functions of NVIDIA's libLIBRARY that we lack. A program that
# imports one still loads, and a call ends it with the function's name.
function(warpglass_refuse_functions target library)
  read_unsupported(lib${library} names)
  string(REGEX REPLACE "([A-Za-z0-9_]+)[ ;]*" "REFUSE(\\1)\n" refusals "${names}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${library}_refusals.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/refusals.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# warpglass_pytorch_library(NAME VERSION source...): libNAME.so.VERSION, or libNAME.so if VERSION is "", as conda-forge's
# PyTorch links it. The loader does not search its folder, so it hides no library that another package brought:
# warpglass_hooks/stand_ins.py loads it. The target is warpglass_NAME. It refuses what unsupported/libNAME.txt lists.
function(warpglass_pytorch_library name version)
  add_library(warpglass_${name} SHARED ${ARGN})
  warpglass_refuse_functions(warpglass_${name} ${name})
  target_link_libraries(warpglass_${name} PRIVATE warpglass_cudart)
  string(REGEX REPLACE "\\.$" "" file lib${name}.so.${version})
  warpglass_place_for_pytorch(warpglass_${name} ${file})
endfunction()

# warpglass_place_for_pytorch(TARGET FILE): as in NVIDIA's libraries, FILE is the soname and the version of the symbols.
function(warpglass_place_for_pytorch target file)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WARPGLASS_TOOLKIT}/lib64/pytorch
    INSTALL_RPATH "$ORIGIN/..;$ORIGIN/../../../..")
  target_link_options(${target} PRIVATE -fuse-ld=bfd LINKER:--default-symver)
  install(TARGETS ${target} LIBRARY DESTINATION ${WARPGLASS_TOOLKIT}/lib64/pytorch)
  add_dependencies(cuda_toolkit ${target})
endfunction()

add_custom_command(OUTPUT headers.stamp DEPENDS ${WARPGLASS_CUDA_HEADERS} COMMENT "Copying the CUDA headers"
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${WARPGLASS_CUDA_INCLUDE_DIR} ${toolkit}/include
  COMMAND ${CMAKE_COMMAND} -E touch headers.stamp)
add_custom_target(cuda_headers DEPENDS headers.stamp)
add_dependencies(warpglass_simt cuda_headers)
add_custom_target(cuda_toolkit ALL)

warpglass_pytorch_library(cudss 0)
warpglass_pytorch_library(cufile 0)

warpglass_pytorch_library(cusparse 12)
warpglass_pytorch_library(magma "" magma.cpp)
warpglass_pytorch_library(nccl 2)

# Each of NVIDIA's programs is a script that runs one of our commands.
set(programs nvcc ncu compute-sanitizer cuda-memcheck nvidia-smi)
set(commands cc ncu sanitize sanitize smi)
foreach(program command IN ZIP_LISTS programs commands)
  configure_file(program.in ${toolkit}/bin/${program} @ONLY)
endforeach()
foreach(list IN ITEMS libraries names)
  configure_file(unsupported/${list}.txt ${toolkit}/unsupported/${list}.txt COPYONLY)
endforeach()
read_unsupported(headers rows)
foreach(row IN LISTS rows)
  string(REGEX MATCH "^([^:]*): (.*)" row "${row}")
  set(part "${CMAKE_MATCH_1}")
  string(REPLACE " " ";" headers "${CMAKE_MATCH_2}")
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${toolkit}/unsupported/include/${header} CONTENT "#error <${header}>: ${part} is not supported\n")
  endforeach()
endforeach()
# Programs include these by name, and need nothing of them that cuda_runtime.h and the compiler do not provide.
foreach(header IN ITEMS common_functions crt/common_functions crt/device_functions crt/host_defines crt/math_functions
    cuda_stdint cuda_surface_types device_double_functions host_config sm_20_intrinsics sm_30_intrinsics
    sm_32_atomic_functions sm_32_intrinsics sm_35_atomic_functions sm_35_intrinsics sm_61_intrinsics
    surface_indirect_functions texture_indirect_functions)
  file(CONFIGURE OUTPUT ${toolkit}/include/${header}.h CONTENT "#include <cuda_runtime.h>\n")
endforeach()
file(CONFIGURE OUTPUT ${toolkit}/include/wg/nothing.h CONTENT "// Compiled to get the prelude alone, precompiled.\n")

# A Makefile may name a library that we lack and that the program never calls.
read_unsupported(libraries lacking)
list(TRANSFORM lacking REPLACE " .*" ".a")
foreach(alias IN LISTS lacking ITEMS cudart_static.a cudadevrt.a culibos.a nvToolsExt.so)
  configure_file(runtime_alias.ld ${toolkit}/lib64/lib${alias} COPYONLY)
  install(FILES ${toolkit}/lib64/lib${alias} DESTINATION ${WARPGLASS_TOOLKIT}/lib64)
endforeach()
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/*.py)
foreach(file IN LISTS python_files)
  configure_file(${file} ${toolkit}/${file} COPYONLY)
endforeach()
file(WRITE ${toolkit}/nvvm/libdevice/README "CMake recognises a CUDA toolkit by this folder.\n")
install(DIRECTORY ${toolkit}/bin ${toolkit}/include ${toolkit}/nvvm ${toolkit}/python ${toolkit}/unsupported
  DESTINATION ${WARPGLASS_TOOLKIT} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
