cmake_minimum_required(VERSION 3.22)
project(custom_op LANGUAGES CXX)

find_package(warpglass 0.1 REQUIRED)
add_executable(custom_op main.cpp)
target_link_libraries(custom_op PRIVATE warpglass::tensor)
