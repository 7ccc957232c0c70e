# find_package(TensorConformance) gives tensor_conformance_add_test() and these targets:
#   TensorConformance::backend   the ABI header, tc/backend.h
#   TensorConformance::sdk       the SDK, a static library, with its headers
#   TensorConformance::runner    conformance-runner

# FindThreads works only where C or C++ is enabled, and a project may want the runner alone.
if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/TensorConformanceTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TensorConformanceTesting.cmake")
