add_library(tc_spec STATIC
  src/arena.c src/call.c src/catalogue.c src/dtype.c src/error.c src/infer.c src/promotion.c
  src/rules.c src/shapes.c src/table.c src/tensor.c src/vjp.c
  ops/activation.c ops/creation.c ops/elementwise.c ops/embedding.c ops/index.c ops/join.c
  ops/linalg.c ops/reduce.c ops/shape.c ops/sparse.c ops/split.c ops/stacking.c)
target_include_directories(tc_spec PUBLIC include PRIVATE src)
target_link_libraries(tc_spec PUBLIC Threads::Threads)
tc_embed(tc_spec tc_tensors_page tensors.md)
tc_embed(tc_spec tc_numerics_page numerics.md)
tc_embed(tc_spec tc_execution_page execution.md)
tc_embed(tc_spec tc_autograd_page autograd.md)
tc_embed(tc_spec tc_sparse_page sparse.md)

install(FILES include/tc/backend.h DESTINATION include/tc)

if(BUILD_TESTING)
  add_library(tc_test_main STATIC tests/main.c)
  target_include_directories(tc_test_main PUBLIC tests/include)
  target_link_libraries(tc_test_main PUBLIC PkgConfig::CHECK)
  tc_add_test(catalogue SOURCES tests/catalogue.c LIBRARIES tc_spec)
endif()
