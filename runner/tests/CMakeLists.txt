add_compile_definitions(TC_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(broken-backend MODULE broken_backend.c heap_device.c)
target_include_directories(broken-backend PRIVATE ../../spec/include)
target_link_libraries(broken-backend PRIVATE m)

add_library(broken-engine MODULE broken_engine.c heap_device.c)
target_include_directories(broken-engine PRIVATE .. ../../backends/sdk)
target_link_libraries(broken-engine PRIVATE tc_sdk ${CMAKE_DL_LIBS})
target_compile_definitions(broken-engine PRIVATE TC_KERNELS="$<TARGET_FILE:backend-openmp>")

add_library(broken-table MODULE broken_table.c)
target_link_libraries(broken-table PRIVATE tc_sdk ${CMAKE_DL_LIBS} m)
target_compile_definitions(broken-table PRIVATE TC_KERNELS="$<TARGET_FILE:backend-openmp>")

add_library(moody-backend MODULE moody_backend.c)
target_include_directories(moody-backend PRIVATE ../../spec/include)

add_library(stalling-backend MODULE stalling_backend.c)
target_include_directories(stalling-backend PRIVATE ../../spec/include)

add_library(silent-heap MODULE silent_heap.c)

add_library(tc_harness STATIC harness.c)
target_link_libraries(tc_harness PUBLIC tc_runner tc_test_main)
target_compile_definitions(tc_harness PRIVATE TC_RUNNER="$<TARGET_FILE:conformance-runner>"
  TC_STALLING="$<TARGET_FILE:stalling-backend>"
  TC_BROKEN="$<TARGET_FILE:broken-backend>" TC_BROKEN_ENGINE="$<TARGET_FILE:broken-engine>")

tc_add_test(bench SOURCES bench.c LIBRARIES tc_harness tc_bench)
add_dependencies(test-bench backend-faulty)
tc_add_test(compare SOURCES compare.c LIBRARIES tc_harness)
add_dependencies(test-compare backend-faulty)
tc_add_test(drawings SOURCES drawings.c LIBRARIES tc_harness)
tc_add_test(engines SOURCES engines.c LIBRARIES tc_harness)
target_compile_definitions(test-engines PRIVATE TC_SILENT_HEAP="$<TARGET_FILE:silent-heap>")
tc_add_test(faults SOURCES faults.c LIBRARIES tc_harness)
tc_add_test(fuzzing SOURCES fuzzing.c LIBRARIES tc_harness)
target_compile_definitions(test-fuzzing PRIVATE TC_BROKEN_TABLE="$<TARGET_FILE:broken-table>")
tc_add_test(generated SOURCES generated.c LIBRARIES tc_fuzz)
tc_add_test(gradients SOURCES gradients.c LIBRARIES tc_runner tc_reference_internals)
tc_add_test(huge SOURCES huge.c ../worker/room.c LIBRARIES tc_harness)
target_compile_definitions(test-huge PRIVATE TC_MOODY="$<TARGET_FILE:moody-backend>")
tc_add_test(input SOURCES input.c LIBRARIES tc_harness)
tc_add_test(pages SOURCES pages.c ../worker/pages.c LIBRARIES tc_program)
tc_add_test(pieces SOURCES pieces.c LIBRARIES tc_runner)
tc_add_test(precedents SOURCES precedents.c LIBRARIES tc_runner)
tc_add_test(programs SOURCES programs.c LIBRARIES tc_runner)
tc_add_test(reading SOURCES reading.c LIBRARIES tc_harness)
target_compile_definitions(test-reading PRIVATE TC_SAMPLE="$<TARGET_FILE:sample-report>")
add_dependencies(test-reading sample-report)
tc_add_test(repeat SOURCES repeat.c LIBRARIES tc_harness)
target_compile_definitions(test-repeat PRIVATE TC_MOODY="$<TARGET_FILE:moody-backend>")
tc_add_test(reproducers SOURCES reproducers.c LIBRARIES tc_harness)
tc_add_test(windows SOURCES windows.c LIBRARIES tc_runner)
tc_add_test(saved SOURCES saved.c LIBRARIES tc_harness)
tc_add_test(resume SOURCES resume.c LIBRARIES tc_harness)
tc_add_test(shards SOURCES shards.c LIBRARIES tc_harness)
tc_add_test(sets SOURCES sets.c LIBRARIES tc_harness)
tc_add_test(steps SOURCES steps.c LIBRARIES tc_harness)
tc_add_test(tables SOURCES tables.c LIBRARIES tc_harness)
target_compile_definitions(test-tables PRIVATE TC_BROKEN_TABLE="$<TARGET_FILE:broken-table>")

if(NOT TC_SANITIZE) # its backends crash and leak on purpose
  add_subdirectory(compatibility)
endif()
add_subdirectory(fuzzers)

find_program(TC_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND "${TC_PYTHON}" -c "import numpy" RESULT_VARIABLE absent ERROR_QUIET)
if(absent)
  add_test(NAME npy COMMAND "${CMAKE_COMMAND}" -E echo "skipped: cannot find numpy")
  set_tests_properties(npy PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
else()
  add_test(NAME npy WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMAND "${CMAKE_COMMAND}" -E env "TC_RUNNER=$<TARGET_FILE:conformance-runner>"
            PYTHONDONTWRITEBYTECODE=1 "${TC_PYTHON}" -m unittest test_npy)
endif()
set_tests_properties(npy PROPERTIES LABELS python)

add_executable(print-digests digests.c)
target_link_libraries(print-digests PRIVATE tc_runner)
set_target_properties(print-digests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

# Under a sanitizer the suites below run the same reference, and `programs` the coverage.
if(NOT TC_SANITIZE AND TC_THOROUGH)
  add_test(NAME coverage COMMAND conformance-runner check)
elseif(NOT TC_SANITIZE)
  add_test(NAME coverage COMMAND conformance-runner check --tier quick)
endif()
add_test(NAME ops-page-is-current COMMAND sh -c "\"$0\" ops --markdown | diff \"$1\" -"
  $<TARGET_FILE:conformance-runner> "${PROJECT_SOURCE_DIR}/spec/ops.md")

# Our own backends must pass every case. One that is unsupported counts against them.
function(add_suite_test name backend)
  add_test(NAME suite-${name} COMMAND conformance-runner --backend ${backend} ${ARGN}
    --out "${PROJECT_BINARY_DIR}/reports-of-tests/${name}")
  set_tests_properties(suite-${name} PROPERTIES LABELS suite
    FAIL_REGULAR_EXPRESSION " [1-9][0-9]* unsupported")
endfunction()

if(TC_SANITIZE)
  tc_sample(sample 5)
  add_suite_test(openmp openmp ${sample} --require all)
  add_suite_test(cuda-sim cuda-sim ${sample} --require all)
else()
  add_suite_test(openmp openmp --tier full --require all)
  tc_sample(sample 7) # the bundle's test runs the whole quick tier
  add_suite_test(cuda-sim cuda-sim --tier full ${sample} --require all)
endif()
add_suite_test(cuda-sim-engines cuda-sim
  --cases "${PROJECT_SOURCE_DIR}/backends/cuda/tests/engines.json")

add_executable(tolerance-runner tolerance.c $<TARGET_OBJECTS:conformance-runner>)
target_link_libraries(tolerance-runner PRIVATE $<TARGET_PROPERTY:conformance-runner,LINK_LIBRARIES>)
target_link_options(tolerance-runner PRIVATE LINKER:--wrap=tc_load_case,--wrap=tc_compare)
set_target_properties(tolerance-runner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
foreach(backend openmp cuda-sim)
  add_test(NAME fuzz-${backend} COMMAND conformance-runner fuzz --backend ${backend} --seed 1
    --count 300 --out "${PROJECT_BINARY_DIR}/reports-of-tests/fuzz-${backend}")
  set_tests_properties(fuzz-${backend} PROPERTIES LABELS suite
    FAIL_REGULAR_EXPRESSION " [1-9][0-9]* unsupported")
endforeach()

# They take minutes under a sanitizer, where the suite and the fuzzer run the same code.
if(TC_SANITIZE AND NOT TC_THOROUGH)
  set_tests_properties(generated gradients PROPERTIES DISABLED ON)
endif()
