# The script `guide` is not here: it needs an installation, so the package's test runs it.
set(here "${CMAKE_CURRENT_SOURCE_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_library(template MODULE ../backend.c)
target_link_libraries(template PRIVATE TensorConformance::backend)
add_subdirectory(../steps steps)
add_library(no_wait MODULE no_wait.c $<TARGET_OBJECTS:2_device>)
target_link_libraries(no_wait PRIVATE TensorConformance::sdk)
target_link_options(no_wait PRIVATE LINKER:--wrap=toy_synchronize)

# Most of a whole tier's time goes to cases that are declined, or to large ones.
set(selection --tier full)
if(NOT TC_THOROUGH)
  set(selection --filter activation/*OP=relu,* --filter elementwise/*OP=add,C=d*
    --filter elementwise/broadcast*OP=multiply* --filter scale/*T=float32* --filter scale/unknown-*
    --filter matmul/pinned* --filter graph/saved/*
    --filter graph/lifetime/* --filter graph/backward/* --filter sparse/pinned-*
    --filter sparse/retained-* --filter sparse/shrink* --filter sparse/threshold*)
endif()
add_test(NAME template-steps COMMAND "${here}/steps" $<TARGET_FILE:conformance-runner>
  "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_BINARY_DIR}/reports-of-tests/template" ${selection})

add_test(NAME template-excerpts COMMAND "${here}/excerpts" "${PROJECT_SOURCE_DIR}/docs/porting.md"
  "${here}/..")
add_test(NAME template-registration COMMAND "${here}/registration"
  "${PROJECT_SOURCE_DIR}/spec/cmake/TensorConformanceTesting.cmake"
  $<TARGET_FILE:conformance-runner> $<TARGET_FILE:broken-backend>)
