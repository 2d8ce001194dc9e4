# cmake -B build && cmake --build build && build/histogram 3 1 3
cmake_minimum_required(VERSION 3.20)
project(histogram C CXX)

find_program(REWC rewc REQUIRED)
find_package(OpenMP COMPONENTS C)

# Makes NAME.rew a library called NAME, which is generated again whenever the spec or a module that it
# uses changes.
function(add_rew_library name)
  set(spec "${CMAKE_CURRENT_SOURCE_DIR}/${name}.rew")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated")
  add_custom_command(
    OUTPUT "${folder}/${name}.c" "${folder}/${name}.h"
    COMMAND "${REWC}" build "${spec}" -o "${folder}" --depfile "${folder}/${name}.d"
    DEPENDS "${spec}"
    DEPFILE "${folder}/${name}.d"
    VERBATIM)
  add_library(${name} "${folder}/${name}.c")
  target_include_directories(${name} PUBLIC "${folder}")
  target_link_libraries(${name} PUBLIC m $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
endfunction()

add_rew_library(counts)
add_executable(histogram main.cpp)
target_link_libraries(histogram PRIVATE counts)
