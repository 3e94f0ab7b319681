# MPI and CUDA are used where they are found, unless they are switched off.
include(CheckLanguage)

if(RATOON_MPI AND LINUX)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    target_compile_definitions(ratoon_cluster PRIVATE RATOON_MPI)
    target_link_libraries(ratoon_cluster PRIVATE MPI::MPI_CXX ratoon_simd)
  endif()
endif()

if(RATOON_CUDA)
  find_package(CUDAToolkit 12 QUIET)  # The first with C++20.
  if(CUDAToolkit_FOUND AND TARGET CUDA::cublas)
    check_language(CUDA)
  endif()
  if(CMAKE_CUDA_COMPILER)
    if(NOT CMAKE_CUDA_ARCHITECTURES)
      # The A100 and its kin, and the H100. The driver compiles for any other GPU from Turing on.
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
    endif()
    enable_language(CUDA)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Unknown to CMake 3.25.1.
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    add_library(ratoon_cuda STATIC src/ratoon/device/cuda.cu)
    target_compile_options(ratoon_cuda PRIVATE --expt-relaxed-constexpr)
    target_link_libraries(ratoon_cuda PRIVATE ratoon_base CUDA::cudart_static)
    target_compile_definitions(ratoon_device PRIVATE RATOON_CUDA)
    target_link_libraries(ratoon_device PRIVATE ratoon_cuda)
  endif()
endif()
