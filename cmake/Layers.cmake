# Headers that nearly every file has, compiled once for all layers.
set(ratoon_common_headers <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
  <optional> <ranges> <set> <span> <string> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp>)
# Without optimisation, fmt 9 turns some on by a pragma, which leaks out of a precompiled header.
add_compile_options("$<$<AND:$<CONFIG:Debug>,$<COMPILE_LANGUAGE:CXX>>:-DFMT_GCC_PRAGMA(x)=>")
# From version 13, g++ refuses a precompiled header where these differ, as between -O1 and -O3.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13
    AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-munroll-only-small-loops;-mvzeroupper>")
endif()
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(ratoon_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(ratoon_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(ratoon_headers PRIVATE ${ratoon_common_headers})

# For code with no loops that matter, which builds much faster with less optimisation.
function(ratoon_cold target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>
    $<$<CXX_COMPILER_ID:GNU>:-fno-inline-functions-called-once>)
endfunction()

# Makes the library ratoon_<name> from the sources under src/ratoon/<name>.
function(ratoon_layer name)
  cmake_parse_arguments(ARG "COLD" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ratoon/${name}/*.cpp)
  add_library(ratoon_${name} STATIC ${sources})
  target_include_directories(ratoon_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(ratoon_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_precompile_headers(ratoon_${name} REUSE_FROM ratoon_headers)
  foreach(source IN LISTS sources)
    # A Highway file includes itself once for each SIMD target, so it is compiled alone.
    file(STRINGS ${source} is_simd REGEX "foreach_target")
    if(is_simd)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  if(ARG_COLD)
    ratoon_cold(ratoon_${name})
  endif()
  set_property(GLOBAL APPEND PROPERTY ratoon_layers ratoon_${name})
endfunction()
