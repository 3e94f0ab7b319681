# Every library comes from the system. Nothing is vendored or downloaded.

function(ratoon_missing what debian_package)
  message(FATAL_ERROR "${what} is missing. On Debian: apt-get install ${debian_package}")
endfunction()

macro(ratoon_require package debian_package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    ratoon_missing(${package} ${debian_package})
  endif()
endmacro()

ratoon_require(CLI11 libcli11-dev)
ratoon_require(Eigen3 libeigen3-dev)
ratoon_require(fmt libfmt-dev)
ratoon_require(hwy libhwy-dev)
ratoon_require(nlohmann_json nlohmann-json3-dev)
ratoon_require(TBB libtbb-dev)
ratoon_require(tomlplusplus libtomlplusplus-dev)
ratoon_require(ZLIB zlib1g-dev)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT RANDOM123_INCLUDE_DIR)
  ratoon_missing(Random123 librandom123-dev)
endif()

# Highway as the kernels use it. They keep vectors in arrays, which the sizeless vectors of SVE and
# RVV do not allow, and they reinterpret lanes, which needs the 128-bit portable target in place of
# the one-lane one. SSSE3 alone is too rare to be worth its build time.
add_library(ratoon_simd INTERFACE)
target_link_libraries(ratoon_simd INTERFACE hwy::hwy)
target_compile_definitions(ratoon_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
  HWY_BROKEN_EMU128=0)
