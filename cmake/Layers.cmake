# Makes the library ratoon_<name> from the sources under src/ratoon/<name>.
function(ratoon_layer name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ratoon/${name}/*.cpp)
  add_library(ratoon_${name} STATIC ${sources})
  target_include_directories(ratoon_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(ratoon_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  install(TARGETS ratoon_${name})
endfunction()
