file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ratoon ${sources})
target_compile_definitions(ratoon PRIVATE RATOON_VERSION="${PROJECT_VERSION}")
target_link_libraries(ratoon PRIVATE ratoon_cluster ratoon_report ratoon_export ratoon_language CLI11::CLI11)
# The precompiled header suits only code that is compiled as a library's is.
target_precompile_headers(ratoon REUSE_FROM ratoon_headers)
target_compile_options(ratoon PRIVATE -fPIC)
ratoon_cold(ratoon)
