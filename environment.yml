# What Ratoon needs to build and run on a system other than Debian: see docs/install.md.
name: ratoon
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - cli11
  - eigen=3.4
  - fmt
  - libexif
  - libhwy
  - libiconv
  - libjpeg-turbo
  - libpng
  - libsndfile
  - libutf8proc
  - minizip
  - nlohmann_json
  - soxr
  - tbb-devel
  - tomlplusplus
  - xxhash
  - zlib
  - python>=3.11
  - pip
  - narwhals>=2.0
  - numpy
  - scikit-learn>=1.6
