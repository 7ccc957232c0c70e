# Nothing is compiled: the runner starts Python on the package that it finds beside its worker.
set(package "${CMAKE_CURRENT_SOURCE_DIR}/src/tensor_conformance")
set(home ${TC_PRIVATE_DIR}/python)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${home}")
file(CREATE_LINK "${package}" "${PROJECT_BINARY_DIR}/${home}/tensor_conformance" SYMBOLIC)

# Python cannot load a worker that was built with a sanitizer.
if(BUILD_TESTING AND NOT TC_SANITIZE)
  add_subdirectory(tests)
endif()
