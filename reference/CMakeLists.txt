pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_library(tc_reference STATIC
  src/array.c src/encoding.c src/evaluate.c src/indexing.c src/interval.c src/literal.c
  src/number.c src/real.c src/sum.c src/verdict.c
  ops/activation.c ops/elementwise.c ops/index.c ops/linalg.c ops/movement.c ops/reduce.c)
target_include_directories(tc_reference PUBLIC include PRIVATE src)
target_link_libraries(tc_reference PUBLIC tc_spec PRIVATE PkgConfig::MPFR m)
