# What was written for a release keeps working. docs/testing.md says what is in frozen/.
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

function(add_frozen_backend name abi)
  list(TRANSFORM ARGN PREPEND frozen/backends/)
  add_library(frozen-${name} MODULE ${ARGN})
  target_include_directories(frozen-${name} PRIVATE frozen/abi-${abi})
  target_compile_options(frozen-${name} PRIVATE -Wno-unused-parameter)
  set_target_properties(frozen-${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()
add_frozen_backend(first 1 calls.c first.c)
add_frozen_backend(second 2 calls.c second.c engine.c table.c)
add_frozen_backend(witness 2 witness.c)

add_executable(reopen-report reopen.c)
target_link_libraries(reopen-report PRIVATE tc_runner)
add_executable(shipped-ids ids.c)
target_link_libraries(shipped-ids PRIVATE tc_runner)
target_compile_definitions(shipped-ids PRIVATE TC_CASES="${PROJECT_SOURCE_DIR}/cases")

foreach(part backends cases reports)
  add_test(NAME compatible-${part} COMMAND "${here}/${part}" $<TARGET_FILE:conformance-runner>
    "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
add_test(NAME compatible-header COMMAND "${here}/header" "${CMAKE_C_COMPILER}"
  "${PROJECT_SOURCE_DIR}/spec/include/tc/backend.h")
add_test(NAME frozen-files-are-unchanged COMMAND sha256sum --check --quiet SHA256SUMS
  WORKING_DIRECTORY "${here}/frozen")
