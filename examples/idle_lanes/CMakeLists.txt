cmake_minimum_required(VERSION 3.22)
project(idle_lanes LANGUAGES CXX)

find_package(warpglass 0.1 REQUIRED)
add_executable(idle_lanes main.cpp)
target_link_libraries(idle_lanes PRIVATE warpglass::simt)
