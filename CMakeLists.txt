cmake_minimum_required(VERSION 3.22)
project(warpglass VERSION 0.1.0 LANGUAGES CXX)

option(WARPGLASS_TESTS "Build the tests and benchmarks" OFF)
option(WARPGLASS_PYTHON "Build the Python package, in python/ of the build folder" OFF)
option(WARPGLASS_HOST_SIMD "Compile only for this processor's vector width, which is quicker" OFF)
set(WARPGLASS_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")
option(WARPGLASS_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of an installation, so programs find their files the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/Embed.cmake)
include(cmake/CudaCompiler.cmake)
include(cmake/Parts.cmake)

add_subdirectory(simt)
add_subdirectory(kernels)
add_subdirectory(tensor)
add_subdirectory(workloads)

add_subdirectory(tools/cli)
add_subdirectory(tools/debug)
if(WARPGLASS_PYTHON)
  add_subdirectory(tools/python)
endif()

include(cmake/Install.cmake)

if(WARPGLASS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/bench/kernels)
endif()
