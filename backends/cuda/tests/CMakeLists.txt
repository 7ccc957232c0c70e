tc_add_test(cuda-simulator SOURCES simulator_test.cpp LIBRARIES tc_cuda_simulator)
target_include_directories(test-cuda-simulator PRIVATE ../src)

tc_add_test(cuda-sim-table SOURCES table_test.cpp LIBRARIES tc_sdk ${CMAKE_DL_LIBS})
target_compile_definitions(test-cuda-sim-table PRIVATE MODULE="$<TARGET_FILE:backend-cuda-sim>")
add_dependencies(test-cuda-sim-table backend-cuda-sim)

foreach(name cuda-sim cuda)
  if(TARGET backend-${name})
    tc_add_test(${name}-open SOURCES open_test.c LIBRARIES tc_spec ${CMAKE_DL_LIBS})
    target_compile_definitions(test-${name}-open PRIVATE
      MODULE="$<TARGET_FILE:backend-${name}>" SIMULATED=$<STREQUAL:${name},cuda-sim>)
    add_dependencies(test-${name}-open backend-${name})
  endif()
endforeach()
