find_package(OpenMP COMPONENTS C)
pkg_check_modules(OPENBLAS IMPORTED_TARGET openblas)
pkg_check_modules(SLEEF IMPORTED_TARGET sleef)
if(NOT OpenMP_C_FOUND OR NOT OPENBLAS_FOUND OR NOT SLEEF_FOUND)
  message(FATAL_ERROR "The openmp backend needs OpenMP, OpenBLAS and SLEEF "
                      "(on Debian: libopenblas-openmp-dev libsleef-dev)")
endif()

# Only these files are compiled for more than the baseline; cpu.c checks for the same flags.
set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set_source_files_properties(simd/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(simd/avx512.c PROPERTIES COMPILE_OPTIONS "${avx512}")
endif()
list(TRANSFORM isas REPLACE ".+" "simd/\\0.c" OUTPUT_VARIABLE simd_sources)

file(GLOB sources CONFIGURE_DEPENDS engines/*.c kernels/*.c table/*.c)
add_library(tc_openmp OBJECT backend.c cpu.c ${simd_sources} ${sources})
target_include_directories(tc_openmp PUBLIC .)
target_link_libraries(tc_openmp PUBLIC tc_sdk OpenMP::OpenMP_C PkgConfig::OPENBLAS PkgConfig::SLEEF m)
# Nothing reads errno or the exception flags. Saying so changes no result, and lets more loops vectorize.
target_compile_options(tc_openmp PRIVATE -fno-trapping-math -fno-math-errno)
# clang warns of each `omp simd` loop that it leaves scalar, and not every dtype has a vector form.
target_compile_options(tc_openmp PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

# oneDNN is optional. Its CMake package would ask for OpenCL's headers, and version 3 has another API.
option(TC_ONEDNN "Give large products and convolutions to oneDNN 2, if it is installed" ON)
find_library(DNNL_LIBRARY dnnl)
find_file(DNNL_VERSION_HEADER oneapi/dnnl/dnnl_version.h)
if(TC_ONEDNN AND DNNL_LIBRARY AND DNNL_VERSION_HEADER)
  file(STRINGS "${DNNL_VERSION_HEADER}" dnnl_version REGEX "define DNNL_VERSION_M")
endif()
if(dnnl_version MATCHES "MAJOR 2;.*MINOR [5-7]$")
  cmake_path(GET DNNL_VERSION_HEADER PARENT_PATH dnnl_headers)
  cmake_path(SET dnnl_headers NORMALIZE "${dnnl_headers}/../..")
  target_sources(tc_openmp PRIVATE onednn/admission.c onednn/convolve.c onednn/multiply.c
                                   onednn/session.c)
  target_include_directories(tc_openmp SYSTEM PRIVATE "${dnnl_headers}")
  target_link_libraries(tc_openmp PUBLIC "${DNNL_LIBRARY}")
else()
  message(STATUS "openmp is built without oneDNN 2.5 to 2.7 (on Debian: libdnnl-dev), so large "
                 "convolutions and bfloat16 products are slower")
  target_sources(tc_openmp PRIVATE onednn/absent.c)
endif()

tc_add_backend(openmp entry.c)
target_link_libraries(backend-openmp PRIVATE tc_openmp)
# OpenMP's idle threads outlive the backend, so their code must stay mapped.
target_link_options(backend-openmp PRIVATE LINKER:-z,nodelete)

add_subdirectory(mpi)

if(BUILD_TESTING)
  tc_add_test(openmp SOURCES entry.c tests/backend_test.c tests/host.c LIBRARIES tc_openmp)
  add_library(tc_without_onednn OBJECT onednn/absent.c) # so that it is compiled and linted anyway
  target_link_libraries(tc_without_onednn PRIVATE tc_openmp)
  tc_add_test(openmp-products SOURCES entry.c tests/products_test.c tests/host.c LIBRARIES tc_openmp)
  set_tests_properties(openmp-products PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  tc_add_test(openmp-table SOURCES tests/table_test.c tests/workout.c LIBRARIES tc_openmp)
  set_tests_properties(openmp-table PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

  add_executable(table-scale tests/table_scale.c)
  target_link_libraries(table-scale PRIVATE tc_openmp)
  set_target_properties(table-scale PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  if(NOT TC_SANITIZE) # whose shadow memory would count
    add_test(NAME openmp-table-memory COMMAND table-scale 2000000)
    set_tests_properties(openmp-table-memory PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endif()

# The default run takes the highest instruction set; these take the others.
if(BUILD_TESTING AND TARGET conformance-runner)
  list(POP_BACK isas)
  tc_sample(sample 5)
  if(TC_SANITIZE)
    tc_sample(sample 19)
  endif()
  foreach(isa IN LISTS isas)
    add_test(NAME suite-openmp-${isa} COMMAND $<TARGET_FILE:conformance-runner> --backend openmp
             --option isa=${isa} ${sample} --out "${CMAKE_CURRENT_BINARY_DIR}/report-${isa}")
    set_tests_properties(suite-openmp-${isa} PROPERTIES LABELS suite
                         SKIP_REGULAR_EXPRESSION "but this CPU runs only")
  endforeach()
  # With no cache, every case takes the paths of tensors that are too large for it.
  add_test(NAME suite-openmp-uncached COMMAND $<TARGET_FILE:conformance-runner> --backend openmp
           --option cache_mib=0 ${sample} --out "${CMAKE_CURRENT_BINARY_DIR}/report-uncached")
  # These would be too slow for the reference at a size that is past a real cache.
  add_test(NAME suite-openmp-streamed COMMAND $<TARGET_FILE:conformance-runner> --backend openmp
           --option cache_mib=0 --tier full --filter "sizes/interleaved-in-lines*"
           --filter "sizes/updates-*" --out "${CMAKE_CURRENT_BINARY_DIR}/report-streamed")
  set_tests_properties(suite-openmp-uncached suite-openmp-streamed PROPERTIES LABELS suite)
endif()
