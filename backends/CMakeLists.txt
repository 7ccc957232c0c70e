add_subdirectory(sdk)
add_subdirectory(openmp)
add_subdirectory(cuda)
