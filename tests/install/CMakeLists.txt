# A user's project. It sees only what `cmake --install` put in place; tests/install/run builds it.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

find_package(warpglass 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE warpglass::simt warpglass::tensor)
