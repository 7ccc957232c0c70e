set(Boost_USE_STATIC_LIBS ON) # so that the module can be copied to a machine without Boost
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

add_library(tc_cuda_simulator STATIC cub.cpp cublas.cpp device.cpp fiber.cpp grid.cpp memory.cpp)
target_include_directories(tc_cuda_simulator PUBLIC include)
target_link_libraries(tc_cuda_simulator PRIVATE Boost::context)
# Its errors name places in the source, which an installed copy must not tie to the checkout.
target_compile_options(tc_cuda_simulator PUBLIC -Wno-unknown-pragmas
  "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# A source's language is set per directory, so here the same files are plain C++.
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
tc_add_backend(cuda-sim ${sources})
target_link_libraries(backend-cuda-sim PRIVATE tc_sdk tc_cuda_simulator)
# Unrolling hundreds of kernels would cost more time to build than it saves in a run.
target_compile_options(backend-cuda-sim PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
