# Each step of the porting guide, as a backend of its own.
cmake_minimum_required(VERSION 3.20)
project(steps LANGUAGES C)

if(NOT TARGET TensorConformance::sdk)
  find_package(TensorConformance REQUIRED)
endif()

function(add_step name)
  add_library(${name} MODULE ${name}.c forward.c ${ARGN})
  target_link_libraries(${name} PRIVATE TensorConformance::sdk)
endfunction()

add_step(1_sdk)
add_step(2_device memory.c toy.c)
add_step(3_gradients memory.c toy.c gradients.c)
add_step(4_autograd memory.c toy.c gradients.c engine.c)
add_step(5_table memory.c toy.c gradients.c table.c)
