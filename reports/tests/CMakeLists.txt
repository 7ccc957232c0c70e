tc_add_test(reports SOURCES writers.c LIBRARIES tc_reports PkgConfig::CJSON)
tc_add_test(error-maps SOURCES maps.c LIBRARIES tc_reports)

add_executable(sample-report sample.c sample_bench.c sample_graphs.c)
target_link_libraries(sample-report PRIVATE tc_reports)

# The system's Python comes first, since that is the one which the system's packages serve.
find_program(TC_PYTHON python3 HINTS /usr/bin)
find_program(TC_CHROMIUM NAMES chromium chromium-browser google-chrome)
find_program(TC_CHROMEDRIVER chromedriver)
find_program(TC_DOT dot)

# add_python_test(NAME [MODULE name] [PROGRAMS variables...]): test_NAME.py, skipped if it lacks any.
function(add_python_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODULE" "PROGRAMS")
  foreach(program TC_PYTHON ${arg_PROGRAMS})
    if(NOT ${program})
      list(APPEND missing ${program})
    endif()
  endforeach()
  if(TC_PYTHON AND arg_MODULE)
    execute_process(COMMAND "${TC_PYTHON}" -c "import ${arg_MODULE}" RESULT_VARIABLE absent
      ERROR_QUIET)
    if(absent)
      list(APPEND missing "Python's ${arg_MODULE}")
    endif()
  endif()

  set(test reports-${name})
  if(missing)
    list(JOIN missing ", " missing)
    message(STATUS "The test ${test} will be skipped: cannot find ${missing}")
    add_test(NAME ${test} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: cannot find ${missing}")
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  else()
    add_test(NAME ${test} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMAND "${CMAKE_COMMAND}" -E env "SAMPLE_REPORT=$<TARGET_FILE:sample-report>"
              "CHROMIUM=${TC_CHROMIUM}" "CHROMEDRIVER=${TC_CHROMEDRIVER}" "DOT=${TC_DOT}"
              "RUNNER=$<TARGET_FILE:conformance-runner>" "ZLIB=${ZLIB_FOUND}"
              "${TC_PYTHON}" -B -m unittest test_${name})
  endif()
  set_tests_properties(${test} PROPERTIES LABELS python)
endfunction()

add_python_test(junit)
add_python_test(bench)
add_python_test(svg)
add_python_test(dot PROGRAMS TC_DOT)
add_python_test(schemas MODULE jsonschema)
foreach(name page page_use real_page graph_page scoreboard)
  add_python_test(${name} MODULE selenium PROGRAMS TC_CHROMIUM TC_CHROMEDRIVER)
endforeach()
