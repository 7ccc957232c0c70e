pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_library(tc_reference STATIC
  src/array.c src/encoding.c src/evaluate.c src/graph.c src/indexing.c src/interval.c
  src/lifetime.c src/literal.c src/number.c src/optimizer.c src/pass.c src/pieces.c
  src/real.c src/relax.c src/rows.c src/sum.c src/verdict.c
  ops/activation.c ops/elementwise.c ops/embedding.c ops/index.c ops/linalg.c ops/movement.c
  ops/reduce.c ops/sparse.c)
target_include_directories(tc_reference PUBLIC include PRIVATE src)
target_link_libraries(tc_reference PUBLIC tc_spec PRIVATE PkgConfig::MPFR m)

if(BUILD_TESTING)
  # For the tests that look at the numbers behind an array.
  add_library(tc_reference_internals INTERFACE)
  target_include_directories(tc_reference_internals INTERFACE src)
  target_link_libraries(tc_reference_internals INTERFACE tc_reference PkgConfig::MPFR m)
  tc_add_test(conversions SOURCES tests/conversions.c LIBRARIES tc_reference_internals)
  tc_add_test(budgets SOURCES tests/budgets.c LIBRARIES tc_reference)
  tc_add_test(lifetime SOURCES tests/lifetime.c LIBRARIES tc_reference)
endif()
