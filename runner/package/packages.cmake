# CPack's settings: Debian packages, one for each component, and a tarball. See also each.cmake.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tensor-conformance)
set(CPACK_PACKAGE_FILE_NAME tensor-conformance-${PROJECT_VERSION})
set(CPACK_PACKAGE_VENDOR "The tensor-conformance authors")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR} <nobody@tensor-conformance.invalid>"
  CACHE STRING "The maintainer of the Debian packages")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/docs/LICENSE")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/each.cmake")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/staged.cmake")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE) # whatever the builder's umask
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(same_version "tensor-conformance (= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME tensor-conformance)
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS libopenblas0-openmp) # another has threads of its own
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS python3-numpy)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "tensor-conformance-cuda, tensor-conformance-mpi")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/prerm")
set(CPACK_DEBIAN_MAIN_DESCRIPTION "\
conformance-runner tells, per op and dtype, whether a tensor runtime computes
the right thing. With it come the cases, the backends that run on a CPU, the
manual, and the header and SDK for a backend of your own.
Its licence is Apache-2.0.")

set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "${same_version}, openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "\
The backend openmp-mpi, whose sparse tables are sharded over MPI ranks.
Its licence is Apache-2.0.")

set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "${same_version}")
set(CPACK_DEBIAN_CUDA_DESCRIPTION "\
The backend cuda. It needs NVIDIA's driver, and the cuBLAS of the toolkit that
built it. Its licence is Apache-2.0.")

include(CPack)
