# Every library comes from the system, and nothing is vendored.

function(ratoon_missing what debian_package)
  message(FATAL_ERROR "${what} is missing. On Debian: apt-get install ${debian_package}")
endfunction()

macro(ratoon_require package debian_package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    ratoon_missing(${package} ${debian_package})
  endif()
endmacro()

# With conda's compiler, the libraries are conda's too.
set(in_conda OFF)
if(DEFINED ENV{CONDA_PREFIX} AND CMAKE_CXX_COMPILER MATCHES "^$ENV{CONDA_PREFIX}/")
  set(in_conda ON)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

ratoon_require(CLI11 libcli11-dev)
ratoon_require(Eigen3 libeigen3-dev)
ratoon_require(fmt libfmt-dev)
ratoon_require(hwy libhwy-dev)
ratoon_require(Iconv libc6-dev)
ratoon_require(nlohmann_json nlohmann-json3-dev)
ratoon_require(TBB libtbb-dev)
ratoon_require(tomlplusplus libtomlplusplus-dev)
ratoon_require(ZLIB zlib1g-dev)

include(cmake/Fetch.cmake)

# For a library without CMake files. Makes the target system::<name>. A header-only one has no
# further argument, and any other has the name to link by.
function(ratoon_require_plain name debian_package header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ratoon_fetched}/usr/include)
  if(ARGN)
    find_library(${name}_LIBRARY ${ARGN})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (ARGN AND NOT ${name}_LIBRARY))
    ratoon_missing(${name} ${debian_package})
  endif()
  add_library(system::${name} INTERFACE IMPORTED)
  target_include_directories(system::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(system::${name} INTERFACE ${${name}_LIBRARY})
endfunction()

ratoon_require_plain(exif libexif-dev libexif/exif-data.h exif)
ratoon_require_plain(jpeg libjpeg62-turbo-dev jpeglib.h jpeg)
ratoon_require_plain(minizip libminizip-dev minizip/unzip.h minizip)
ratoon_require_plain(png libpng-dev png.h png)
ratoon_require_plain(protozero libprotozero-dev protozero/pbf_writer.hpp)
ratoon_require_plain(random123 librandom123-dev Random123/philox.h)
ratoon_require_plain(sndfile libsndfile1-dev sndfile.h sndfile)
ratoon_require_plain(soxr libsoxr-dev soxr.h soxr)
ratoon_require_plain(stb libstb-dev stb/stb_image_resize.h)
ratoon_require_plain(utf8proc libutf8proc-dev utf8proc.h utf8proc)
ratoon_require_plain(xxhash libxxhash-dev xxhash.h xxhash)

find_file(CHART_JS chart.min.js HINTS ${ratoon_fetched}/usr PATHS /usr
  PATH_SUFFIXES share/javascript/chart.js share/nodejs/chart.js/dist)
if(NOT CHART_JS)
  ratoon_missing(Chart.js libjs-chart.js)
endif()

# Highway as the kernels use it. They keep vectors in arrays, which the sizeless vectors of SVE and
# RVV do not allow, and they reinterpret lanes, which needs the 128-bit portable target in place of
# the one-lane one. The kernels use nothing that the other targets add.
set(RATOON_SKIP_SIMD "" CACHE STRING "SIMD targets not to build, of AVX3, AVX2 and SSE4")
set(skipped SSSE3 SVE SVE2 SVE_256 SVE2_128 RVV ${RATOON_SKIP_SIMD})
if(hwy_VERSION VERSION_GREATER_EQUAL 1.1)
  list(APPEND skipped AVX3_DL AVX3_ZEN4 AVX3_SPR)
endif()
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  list(APPEND skipped AVX10_2)
endif()
list(JOIN skipped |HWY_ skipped)
add_library(ratoon_simd INTERFACE)
target_link_libraries(ratoon_simd INTERFACE hwy::hwy)
target_compile_definitions(ratoon_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_${skipped})" HWY_BROKEN_EMU128=0)
