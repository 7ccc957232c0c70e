add_compile_definitions(TC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(tc_targets STATIC
  cases.c dice.c mutate_bytes.c mutate_json.c npy.c protocol.c reports.c target.c wire.c)
target_link_libraries(tc_targets PUBLIC tc_runner)
target_link_options(tc_targets INTERFACE # see wire.h
  LINKER:--wrap=tc_process_send,--wrap=tc_process_receive,--wrap=tc_process_stop)

if(TC_SANITIZE MATCHES fuzzer)
  foreach(target cases reports protocol npy)
    add_executable(fuzz-${target} libfuzzer.c)
    target_compile_definitions(fuzz-${target} PRIVATE TC_TARGET=tc_${target}_target)
    target_link_libraries(fuzz-${target} PRIVATE tc_targets -fsanitize=fuzzer)
    set_target_properties(fuzz-${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  endforeach()
  return()
endif()

# So that it is compiled and linted without libFuzzer too.
add_library(libfuzzer-entries OBJECT libfuzzer.c)
target_compile_definitions(libfuzzer-entries PRIVATE TC_TARGET=tc_cases_target)
target_link_libraries(libfuzzer-entries PRIVATE tc_targets)

add_library(tc_seeds STATIC seeds.c)
target_link_libraries(tc_seeds PUBLIC tc_targets)
target_compile_definitions(tc_seeds PRIVATE TC_RUNNER="$<TARGET_FILE:conformance-runner>"
  TC_WORKER="$<TARGET_FILE:conformance-worker>" TC_KERNELS="$<TARGET_FILE:backend-openmp>"
  TC_BROKEN_TABLE="$<TARGET_FILE:broken-table>")
add_dependencies(tc_seeds conformance-runner backend-openmp broken-table)

add_executable(write-seeds write_seeds.c)
target_link_libraries(write-seeds PRIVATE tc_seeds)
set_target_properties(write-seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

tc_add_test(mutants SOURCES mutants.c LIBRARIES tc_seeds)
tc_add_test(properties SOURCES properties.c LIBRARIES tc_targets tc_fuzz)
# A corrupted size must be refused, as it is without a sanitizer, and cost no time.
set_tests_properties(mutants PROPERTIES ENVIRONMENT_MODIFICATION
  ASAN_OPTIONS=string_append::allocator_may_return_null=1:max_allocation_size_mb=64)
