cmake_minimum_required(VERSION 3.13)
project(program C CXX)

find_package(clpool ${version} REQUIRED)
find_package(clpool REQUIRED) # as a second part of a project would

add_executable(shared program.c)
target_link_libraries(shared clpool::clpool)

add_executable(static program.c)
target_link_libraries(static clpool::static)

add_executable(cpp program.cpp)
target_compile_features(cpp PRIVATE cxx_std_17)
target_link_libraries(cpp clpool::clpool)

if(CLPOOL_COMMAND)
    add_executable(generated generated.c)
    target_link_libraries(generated clpool::clpool)
    clpool_generate(generated records/item.h item.cl --struct Item --layout packed)
endif()
