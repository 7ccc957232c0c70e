file(GLOB quirks CONFIGURE_DEPENDS faults/*.c variants/*.c)
add_library(tc_faulty OBJECT arithmetic.c backend.c elements.c plain.c quirks.c ${quirks})
target_include_directories(tc_faulty PUBLIC . PRIVATE ../sdk)
target_link_libraries(tc_faulty PUBLIC tc_openmp)
target_compile_options(tc_faulty PRIVATE -ffp-contract=off) # only a style decides what fuses

tc_add_backend(faulty)
target_link_libraries(backend-faulty PRIVATE tc_faulty tc_openmp)
target_link_options(backend-faulty PRIVATE LINKER:-z,nodelete) # as for openmp

if(BUILD_TESTING)
  add_executable(list-quirks list.c)
  target_link_libraries(list-quirks PRIVATE tc_faulty tc_openmp)
  set_target_properties(list-quirks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()

# The faults crash and leak on purpose, so a sanitizer would catch them in the suite's place.
if(BUILD_TESTING AND NOT TC_SANITIZE)
  set(sample)
  if(NOT TC_THOROUGH)
    set(sample --sample 5)
  endif()
  foreach(kind fault variant)
    add_test(NAME every-${kind}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/detect" "${PROJECT_BINARY_DIR}" --brief ${sample} ${kind})
  endforeach()
endif()
