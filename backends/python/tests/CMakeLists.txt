# The system's Python comes first, since that is the one which the system's packages serve.
find_program(TC_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND "${TC_PYTHON}" -c "import numpy" RESULT_VARIABLE absent ERROR_QUIET)
if(absent)
  message(STATUS "The test python-backend will be skipped: cannot find Python's numpy")
  add_test(NAME python-backend COMMAND "${CMAKE_COMMAND}" -E echo "skipped: cannot find numpy")
  set_tests_properties(python-backend PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
else()
  add_test(NAME python-backend WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMAND "${CMAKE_COMMAND}" -E env "TC_RUNNER=$<TARGET_FILE:conformance-runner>"
            "CC=${CMAKE_C_COMPILER}" "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../src"
            PYTHONDONTWRITEBYTECODE=1 "${TC_PYTHON}"
            -m unittest test_abi test_bench test_embedding test_engine test_guide
            test_runner test_sparse)
endif()
set_tests_properties(python-backend PROPERTIES LABELS python)
