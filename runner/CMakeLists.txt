add_compile_options(-ffp-contract=off) # the same data and verdicts on every machine

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# What both processes share. The worker links this and never the reference.
add_library(tc_program STATIC program/directory.c program/fill.c program/keys.c
  program/program.c program/protocol.c program/timing.c)
target_include_directories(tc_program PUBLIC .)
target_include_directories(tc_program SYSTEM PRIVATE "${RANDOM123_INCLUDE_DIR}")
target_link_libraries(tc_program PUBLIC tc_spec PRIVATE m)

add_library(tc-worker SHARED
  worker/eager.c worker/execute.c worker/faults.c worker/graph.c worker/growth.c worker/hooks.c
  worker/host.c worker/lending.c worker/lifeline.c worker/pieces.c worker/room.c worker/serve.c worker/storage.c
  worker/pages.c worker/tables.c worker/trace.c
  worker/timed/buffers.c worker/timed/calls.c worker/timed/engine.c worker/timed/orders.c
  worker/timed/peer.c worker/timed/services.c worker/timed/table.c)
target_link_libraries(tc-worker PRIVATE tc_program Threads::Threads ${CMAKE_DL_LIBS})
add_executable(conformance-worker worker/main.c)
target_include_directories(conformance-worker PRIVATE . ../spec/include)
target_link_libraries(conformance-worker PRIVATE tc-worker)
set_target_properties(tc-worker conformance-worker PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TC_PRIVATE_DIR}"
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TC_PRIVATE_DIR}"
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN")

add_library(tc_runner STATIC
  loader/actions.c loader/backward.c loader/builder.c loader/case.c loader/fields.c loader/handles.c
  loader/json.c loader/lods.c loader/matrix.c loader/names.c loader/period.c loader/print.c
  loader/files.c loader/npy.c loader/screen.c
  loader/shards.c loader/steps.c loader/suite.c loader/tables.c loader/tensors.c loader/write.c
  coverage/demand.c coverage/observe.c coverage/survey.c
  judge/carry.c judge/drawing.c judge/eager.c judge/excerpt.c judge/findings.c
  judge/interpret.c judge/judge.c judge/ledger.c judge/lives.c judge/pieces.c judge/process.c
  judge/precedents.c judge/repeat.c judge/roster.c judge/seeds.c judge/sets.c
  judge/suspects.c judge/tables.c judge/trace.c judge/waivers.c
  results/agreement.c results/journal.c results/merge.c results/read.c results/read_cases.c)
target_link_libraries(tc_runner PUBLIC tc_program tc_reference tc_reports PkgConfig::CJSON m)
tc_embed(tc_runner tc_shared_sets ../spec/sets.json)

file(GLOB hints CONFIGURE_DEPENDS fuzz/hints/*.c)
add_library(tc_fuzz STATIC ${hints}
  fuzz/draft.c
  fuzz/attributes.c fuzz/calls.c fuzz/draw.c fuzz/generate.c fuzz/graphs.c fuzz/hints.c
  fuzz/sketch.c fuzz/tables.c
  fuzz/isolate.c fuzz/literal.c fuzz/prune.c fuzz/resize.c fuzz/rewire.c fuzz/shrink.c)
target_link_libraries(tc_fuzz PUBLIC tc_runner)

add_library(tc_bench STATIC bench/check.c bench/check_table.c bench/contestant.c bench/limits.c
  bench/race.c bench/workload.c)
target_link_libraries(tc_bench PUBLIC tc_runner)

find_package(OpenMP REQUIRED COMPONENTS C)
add_library(copier MODULE bench/copier.c)
target_include_directories(copier PRIVATE ../spec/include)
target_link_libraries(copier PRIVATE OpenMP::OpenMP_C)
target_link_options(copier PRIVATE LINKER:-z,nodelete) # OpenMP's idle threads outlive it
set_target_properties(copier PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TC_PRIVATE_DIR}")

add_executable(conformance-runner
  cli/bench.c cli/reporting.c cli/scores.c
  cli/compare.c cli/findings.c cli/fuzz.c cli/shrink.c
  cli/conclude.c cli/devices.c cli/interrupt.c cli/merge.c cli/record.c
  cli/check.c cli/conformance.c cli/gradients.c cli/inspect.c cli/locate.c cli/main.c cli/ops.c cli/run.c
  cli/selection.c cli/terminal.c cli/waive.c cli/workers.c)
target_link_libraries(conformance-runner PRIVATE tc_bench tc_fuzz)
target_compile_definitions(conformance-runner PRIVATE TC_PRIVATE_DIR="${TC_PRIVATE_DIR}"
  TC_BACKEND_DIR="${TC_BACKEND_DIR}" TC_SHARE_DIR="${TC_SHARE_DIR}")
set_target_properties(conformance-runner PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(conformance-runner conformance-worker copier)
tc_embed(conformance-runner tc_help_text cli/help.txt)
tc_export(conformance-runner runner)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${TC_SHARE_DIR}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/cases" "${PROJECT_BINARY_DIR}/${TC_SHARE_DIR}/cases" SYMBOLIC)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
