# What find_package(REW) reads.
#
#   rew_add_library(<name> [STATIC | SHARED | OBJECT] <source>... [OPTIONS <flag of rewc build>...])
#
# Each source that ends in .rew or .py is a spec. It is turned into C again whenever it, a module that it
# uses or rewc changes. Other sources, such as those that define its externs, are compiled as they are.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(REW_FOUND FALSE)
  set(REW_NOT_FOUND_MESSAGE "REW needs CMake 3.20 or later, which reads depfiles.")
  return()
endif()

find_program(REW_EXECUTABLE rewc NO_CMAKE_FIND_ROOT_PATH)
if(NOT REW_EXECUTABLE)
  set(REW_FOUND FALSE)
  set(REW_NOT_FOUND_MESSAGE "rewc was not found. Set REW_EXECUTABLE to its path.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(rew_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "OPTIONS")
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "rew_add_library needs the language C: name it in project() or enable_language().")
  endif()
  foreach(flag --header-only --shared --python --depfile -o --output)
    if(flag IN_LIST given_OPTIONS)
      message(FATAL_ERROR "rew_add_library decides itself what is written where, so it takes no ${flag}.")
    endif()
  endforeach()

  set(specs ${given_UNPARSED_ARGUMENTS})
  set(others ${given_UNPARSED_ARGUMENTS})
  list(FILTER specs INCLUDE REGEX "\\.(rew|py)$")
  list(FILTER others EXCLUDE REGEX "\\.(rew|py)$")
  if(NOT specs)
    message(FATAL_ERROR "rew_add_library(${name}) is given no .rew or .py file.")
  endif()

  # The first spec's command is the one that is said to write the runtime, if they share one.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.rew.d")
  set(runtime "")
  if("--external-runtime" IN_LIST given_OPTIONS)
    set(runtime "${folder}/rew_runtime.c" "${folder}/rew_runtime.h")
  endif()
  set(generated ${runtime})
  foreach(spec IN LISTS specs)
    cmake_path(ABSOLUTE_PATH spec NORMALIZE)
    cmake_path(GET spec STEM LAST_ONLY stem)
    add_custom_command(
      OUTPUT "${folder}/${stem}.c" "${folder}/${stem}.h"
      BYPRODUCTS ${runtime}
      COMMAND "${REW_EXECUTABLE}" build "${spec}" -o "${folder}" --depfile "${folder}/${stem}.d" ${given_OPTIONS}
      DEPENDS "${spec}" "${REW_EXECUTABLE}"
      DEPFILE "${folder}/${stem}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Generating C from ${stem}"
      VERBATIM)
    list(APPEND generated "${folder}/${stem}.c" "${folder}/${stem}.h")
    set(runtime "")
  endforeach()

  add_library(${name} ${others} ${generated})
  get_target_property(type ${name} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default)
  endif()
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${name} PRIVATE c_std_11)
  target_link_libraries(${name} PUBLIC m)

  # As rewc itself compiles: loops are vectorised, and floats keep their meaning.
  set(flags -ffp-contract=off "$<$<NOT:$<CONFIG:Debug,MinSizeRel>>:-ftree-vectorize>")
  if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "86|AMD64")
    list(APPEND flags -msse2 -mfpmath=sse)
  endif()
  target_compile_options(${name} PRIVATE ${flags})

  find_package(OpenMP QUIET COMPONENTS C)
  if(OpenMP_C_FOUND)
    target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
  else()
    message(STATUS "${name} will run on one thread, since it is built without OpenMP")
  endif()
endfunction()

cmake_policy(POP)
