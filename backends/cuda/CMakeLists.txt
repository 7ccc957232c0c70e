option(TC_CUDA "Build the cuda backend if nvcc is found" ON)

enable_language(CXX)
set(CMAKE_CXX_EXTENSIONS OFF) # also puts -std on the command line, where clang-tidy looks for it
file(GLOB sources CONFIGURE_DEPENDS src/*.cu src/*.cpp)

if(TC_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()

if(TC_CUDA AND CMAKE_CUDA_COMPILER)
  # Unless told otherwise, one architecture with its PTX: this machine's, else sm_80.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80)
    set(prefer_native ON)
  endif()
  enable_language(CUDA)
  if(prefer_native AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]+")
    set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_MATCH_0})
  endif()
  find_package(CUDAToolkit 11.8 REQUIRED)
  message(STATUS "The cuda backend is built for architecture ${CMAKE_CUDA_ARCHITECTURES}")

  tc_add_backend(cuda ${sources})
  # The static runtime looks for the driver only when called, so the module loads without one.
  set_target_properties(backend-cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
  target_link_libraries(backend-cuda PRIVATE tc_sdk CUDA::cublas)
  target_compile_options(backend-cuda PRIVATE
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${TC_WERROR}>>:-Werror=all-warnings>)
else()
  message(STATUS "The cuda backend is left out: TC_CUDA is off, or there is no nvcc")
endif()

add_subdirectory(sim)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
