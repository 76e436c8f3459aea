cmake_minimum_required(VERSION 3.13)
project(program C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLPOOL REQUIRED IMPORTED_TARGET clpool)

add_executable(program program.c)
target_link_libraries(program PkgConfig::CLPOOL)
