cmake_minimum_required(VERSION 3.20)
project(mine LANGUAGES C)

find_package(TensorConformance REQUIRED)

add_library(mine MODULE backend.c)
target_link_libraries(mine PRIVATE TensorConformance::backend)

enable_testing()
tensor_conformance_add_test(NAME conformance BACKEND mine)
