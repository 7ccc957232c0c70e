# How every part declares its targets.

# tc_embed(TARGET SYMBOL FILE): links FILE into TARGET as `extern const char SYMBOL[]`.
function(tc_embed target symbol file)
  get_filename_component(input "${file}" ABSOLUTE)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  add_custom_command(OUTPUT "${output}" DEPENDS "${input}" "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}"
            -P "${script}")
  target_sources(${target} PRIVATE "${output}")
endfunction()

# tc_add_backend(NAME SOURCES...): the target backend-NAME, which `--backend NAME` loads.
function(tc_add_backend name)
  add_library(backend-${name} MODULE ${ARGN})
  set_target_properties(backend-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TC_BACKEND_DIR}")
  # An undefined symbol would let a backend borrow arithmetic from whoever loads it.
  if(NOT TC_SANITIZE)
    target_link_options(backend-${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_property(GLOBAL APPEND PROPERTY TC_BACKENDS ${name})
endfunction()

# tc_export(TARGET NAME): other projects know TARGET as TensorConformance::NAME, installed or not.
function(tc_export target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(TensorConformance::${name} ALIAS ${target})
  else()
    add_library(TensorConformance::${name} ALIAS ${target})
  endif()
endfunction()

# tc_add_test(NAME SOURCES ... LIBRARIES ...): a Check program. Its sources define tc_add_tests().
function(tc_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE tc_test_main ${arg_LIBRARIES})
  set_target_properties(test-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

# tc_sample(VARIABLE N): the runner's arguments for one case in N, or none with TC_THOROUGH.
function(tc_sample variable every)
  if(TC_THOROUGH)
    set(${variable} "" PARENT_SCOPE)
  else()
    set(${variable} --shard 1/${every} PARENT_SCOPE)
  endif()
endfunction()
