find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(_core PRIVATE RATOON_VERSION="${PROJECT_VERSION}")
ratoon_cold(_core)
target_link_libraries(_core PRIVATE ratoon_run ratoon_export ratoon_language)

# The build tree gets a package that can be imported where it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ratoon)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ratoon ratoon/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ratoon/${module} ${package}/${module} SYMBOLIC)
endforeach()
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
  DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core DESTINATION ratoon)
  install(FILES ${package}/_core.pyi DESTINATION ratoon)
  install(TARGETS ratoon DESTINATION ratoon_command)
endif()
