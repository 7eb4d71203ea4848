find_package(Boost 1.74 REQUIRED COMPONENTS unit_test_framework)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC warpglass_options warpglass::simt Boost::unit_test_framework)
target_compile_definitions(test_support PUBLIC
  TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}" PROGRAMS_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
# Tests spend their time in the libraries, and compile several times faster unoptimised.
target_compile_options(test_support PUBLIC -O0)
# In a unity build GCC takes each test file for a header, and then objects to fixtures in its anonymous namespace.
target_compile_options(test_support PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# warpglass_test(FOLDER [library...]): the .cpp files of one folder, as one Boost.Test program.
function(warpglass_test folder)
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_support ${ARGN})
  add_test(NAME ${folder} COMMAND ${name} --report_level=short)
endfunction()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${PROJECT_BINARY_DIR})

warpglass_test(tools/cli Boost::program_options)
target_sources(test_tools_cli PRIVATE ../tools/cli/command_line.cpp)
add_dependencies(test_tools_cli warpglass)

warpglass_test(tools/course tools_course warpglass_workloads nlohmann_json::nlohmann_json)
add_dependencies(test_tools_course warpglass)

warpglass_test(simt/base)
warpglass_test(simt/arch)
warpglass_test(simt/profile)
warpglass_test(simt/ptx)
warpglass_test(tensor warpglass::tensor nlohmann_json::nlohmann_json)
warpglass_test(workloads warpglass_workloads nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(test_workloads warpglass)
warpglass_test(simt/exec)
foreach(width portable avx2 avx512)
  add_test(NAME ${width} COMMAND test_simt_exec --run_test=${width}_is_tested --log_level=test_suite)
  set_tests_properties(${width} PROPERTIES SKIP_REGULAR_EXPRESSION "lacks that width")
endforeach()
warpglass_test(simt/timing)
warpglass_test(simt/gpu)
warpglass_test(simt/estimate)
warpglass_test(simt/cuda nlohmann_json::nlohmann_json)
target_compile_definitions(test_simt_cuda PRIVATE WARPGLASS_CLANG="${WARPGLASS_CLANG}")
add_dependencies(test_simt_cuda warpglass)
warpglass_test(simt/check)
warpglass_test(simt/isa)
warpglass_test(simt/compile)

# tools/fuzz links and runs it. Here it is only kept compiling.
add_library(fuzz_parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE test_support)

# Fails if the model has moved away from published hardware; docs/accuracy.md has the method.
add_test(NAME accuracy COMMAND ${PROJECT_SOURCE_DIR}/tools/calibrate/accuracy.py --warpglass $<TARGET_FILE:warpglass>
  --quick --check)
warpglass_test(kernels/libraries nlohmann_json::nlohmann_json)
add_dependencies(test_kernels_libraries warpglass)

# For `tools/check aarch64`. Of the simulator it needs only the instruction table, which is quick to cross-compile.
add_executable(row_digests aarch64/row_digests.cpp)
set_target_properties(row_digests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(row_digests PRIVATE simt_isa simt_arch simt_base)
