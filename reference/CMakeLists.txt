add_compile_options(-ffp-contract=off) # the same answer on every machine

pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

file(GLOB sources CONFIGURE_DEPENDS src/*.c ops/*.c)
add_library(tc_reference STATIC ${sources})
target_include_directories(tc_reference PUBLIC include PRIVATE src)
target_link_libraries(tc_reference PUBLIC tc_spec PRIVATE PkgConfig::MPFR m)

if(BUILD_TESTING)
  # For the tests that look at the numbers behind an array.
  add_library(tc_reference_internals INTERFACE)
  target_include_directories(tc_reference_internals INTERFACE src)
  target_link_libraries(tc_reference_internals INTERFACE tc_reference PkgConfig::MPFR m)
  tc_add_test(conversions SOURCES tests/conversions.c LIBRARIES tc_reference_internals)
  tc_add_test(functions SOURCES tests/functions.c LIBRARIES tc_reference_internals)
  tc_add_test(reals SOURCES tests/reals.c LIBRARIES tc_reference_internals)
  tc_add_test(budgets SOURCES tests/budgets.c LIBRARIES tc_reference)
  tc_add_test(lifetime SOURCES tests/lifetime.c LIBRARIES tc_reference)
endif()
