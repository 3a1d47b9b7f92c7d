# A C++ project that uses an installed wick. .ci/checks/install supplies vad.cpp.
cmake_minimum_required(VERSION 3.21)
project(app CXX)

find_package(wick 0.1 REQUIRED)
add_executable(app vad.cpp)
target_link_libraries(app PRIVATE wick::wick)

find_package(wick REQUIRED COMPONENTS static)
add_executable(static_app vad.cpp)
target_link_libraries(static_app PRIVATE wick::static)
