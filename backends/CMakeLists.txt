add_subdirectory(sdk)
add_subdirectory(openmp)
add_subdirectory(cuda)
add_subdirectory(python)
