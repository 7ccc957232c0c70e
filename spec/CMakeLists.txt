add_compile_options(-ffp-contract=off) # the same answer on every machine

set(headers "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")

add_library(tc_abi INTERFACE) # tc/backend.h
target_include_directories(tc_abi INTERFACE "${headers}")
tc_export(tc_abi backend)

file(GLOB sources CONFIGURE_DEPENDS src/*.c ops/*.c)
add_library(tc_spec STATIC ${sources})
target_include_directories(tc_spec PUBLIC "${headers}" PRIVATE src)
target_link_libraries(tc_spec PUBLIC Threads::Threads m)
tc_embed(tc_spec tc_tensors_page tensors.md)
tc_embed(tc_spec tc_numerics_page numerics.md)
tc_embed(tc_spec tc_execution_page execution.md)
tc_embed(tc_spec tc_autograd_page autograd.md)
tc_embed(tc_spec tc_sparse_page sparse.md)
tc_export(tc_spec spec)

if(BUILD_TESTING)
  add_library(tc_test_main STATIC tests/main.c)
  target_include_directories(tc_test_main PUBLIC tests/include include)
  target_link_libraries(tc_test_main PUBLIC PkgConfig::CHECK)
  tc_add_test(catalogue SOURCES tests/catalogue.c LIBRARIES tc_spec)
endif()
