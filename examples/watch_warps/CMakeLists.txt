cmake_minimum_required(VERSION 3.22)
project(watch_warps LANGUAGES CXX)

find_package(warpglass 0.1 REQUIRED)
add_executable(watch_warps main.cpp)
target_link_libraries(watch_warps PRIVATE warpglass::simt)
