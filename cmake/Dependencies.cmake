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

# For a library without CMake files. Makes the target system::<name>. A header-only one has no
# further argument, and any other has the name to link by.
function(ratoon_require_plain name debian_package header)
  find_path(${name}_INCLUDE_DIR ${header})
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
ratoon_require_plain(stb libstb-dev stb/stb_image_resize.h stb)
ratoon_require_plain(utf8proc libutf8proc-dev utf8proc.h utf8proc)
ratoon_require_plain(xxhash libxxhash-dev xxhash.h xxhash)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist)
if(NOT CHART_JS)
  ratoon_missing(Chart.js libjs-chart.js)
endif()

# Highway as the kernels use it. They keep vectors in arrays, which the sizeless vectors of SVE and
# RVV do not allow, and they reinterpret lanes, which needs the 128-bit portable target in place of
# the one-lane one. SSSE3 alone is too rare to be worth its build time.
add_library(ratoon_simd INTERFACE)
target_link_libraries(ratoon_simd INTERFACE hwy::hwy)
target_compile_definitions(ratoon_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
  HWY_BROKEN_EMU128=0)
