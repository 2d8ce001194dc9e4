# With rewc on the PATH: cmake -B build && cmake --build build && build/histogram 3 1 3
cmake_minimum_required(VERSION 3.20)
project(histogram C CXX)

execute_process(COMMAND rewc --share-dir OUTPUT_VARIABLE REW_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(REW REQUIRED)
rew_add_library(counts counts.rew)

add_executable(histogram main.cpp)
target_link_libraries(histogram PRIVATE counts)
