# What `cmake --install` and the packages hold. No installed file names the prefix, so it can move.

# A backend that needs more than Debian's plain libraries is a component, and a package, of its own.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(component_of_cuda cuda)
set(component_of_openmp-mpi mpi)

set(source "${PROJECT_SOURCE_DIR}")
set(docs share/doc/tensor-conformance)
set(cmake_dir lib/cmake/TensorConformance)

# Whatever has built the runner can be installed, with those backends that it has built too.
add_dependencies(conformance-runner tc_sdk manual)

install(TARGETS conformance-runner EXPORT TensorConformance DESTINATION bin)
install(TARGETS conformance-worker tc-worker copier DESTINATION "${TC_PRIVATE_DIR}")
install(DIRECTORY "${source}/backends/python/src/tensor_conformance"
  DESTINATION "${TC_PRIVATE_DIR}/python" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY "${source}/cases" "${source}/spec/schemas" "${source}/backends/python/known-failures"
  DESTINATION "${TC_SHARE_DIR}")

get_property(backends GLOBAL PROPERTY TC_BACKENDS)
foreach(name IN LISTS backends)
  set(component main)
  if(DEFINED component_of_${name})
    set(component ${component_of_${name}})
  endif()
  install(TARGETS backend-${name} DESTINATION "${TC_BACKEND_DIR}" COMPONENT ${component} OPTIONAL)
  install(CODE "if(NOT EXISTS [[$<TARGET_FILE:backend-${name}>]])
    message(STATUS \"Left out, since it is not built: the backend ${name}\")
  endif()" COMPONENT ${component})
endforeach()

# For those who build a backend.
install(TARGETS tc_abi tc_spec tc_sdk EXPORT TensorConformance DESTINATION "${TC_PRIVATE_DIR}"
  INCLUDES DESTINATION include)
install(DIRECTORY "${source}/spec/include/tc" "${source}/backends/sdk/include/tc" DESTINATION include)
install(DIRECTORY "${source}/backends/template" DESTINATION "${TC_SHARE_DIR}"
  PATTERN tests EXCLUDE PATTERN build EXCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TensorConformanceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT TensorConformance NAMESPACE TensorConformance:: FILE TensorConformanceTargets.cmake
  DESTINATION "${cmake_dir}")
install(FILES TensorConformanceConfig.cmake
  "${CMAKE_CURRENT_BINARY_DIR}/TensorConformanceConfigVersion.cmake" DESTINATION "${cmake_dir}")
install(DIRECTORY "${source}/spec/cmake/" DESTINATION "${cmake_dir}"
  FILES_MATCHING PATTERN TensorConformance*.cmake)
foreach(name tensor-conformance tensor-conformance-sdk)
  configure_file(${name}.pc.in ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION lib/pkgconfig)
endforeach()

# For readers.
find_program(TC_AWK awk REQUIRED)
add_custom_command(OUTPUT conformance-runner.1 DEPENDS manual.awk ../cli/help.txt VERBATIM
  COMMAND "${TC_AWK}" -v version=${PROJECT_VERSION} -v page=conformance-runner.1
          -f "${CMAKE_CURRENT_SOURCE_DIR}/manual.awk" "${source}/runner/cli/help.txt")
add_custom_target(manual DEPENDS conformance-runner.1)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/conformance-runner.1" DESTINATION share/man/man1)
install(CODE "set(source [[${source}]])\nset(docs ${docs})" SCRIPT docs.cmake)

# install_notice(NAME HEADER COMPONENT): the licence that opens a header which is compiled in.
function(install_notice name header component)
  file(READ "${header}" text LIMIT 4096)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt" "${text}*/\n")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.txt" DESTINATION "${TC_SHARE_DIR}/licences"
    COMPONENT ${component})
endfunction()

install_notice(Random123 "${RANDOM123_INCLUDE_DIR}/Random123/philox.h" main)
if(TARGET backend-cuda)
  get_directory_property(toolkit DIRECTORY ../../backends/cuda DEFINITION CUDAToolkit_INCLUDE_DIRS)
  find_file(TC_CUB_HEADER cub/cub.cuh HINTS ${toolkit} PATH_SUFFIXES cccl REQUIRED)
  install_notice(CUB "${TC_CUB_HEADER}" cuda)
endif()
get_cmake_property(components COMPONENTS)
foreach(component IN LISTS components)
  string(REGEX REPLACE "-main$" "" folder ${docs}-${component})
  install(FILES "${source}/docs/LICENSE" RENAME copyright DESTINATION ${folder} COMPONENT ${component})
endforeach()

include(packages.cmake)
