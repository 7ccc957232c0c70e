cmake_minimum_required(VERSION 3.25)

# The version is written once, where pip can read it without CMake.
set(version_file "${CMAKE_CURRENT_SOURCE_DIR}/backends/python/pyproject.toml")
file(STRINGS "${version_file}" version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_file}")
project(TensorConformance VERSION ${version} LANGUAGES C
  DESCRIPTION "Judges a tensor backend against an exact reference")

# As a part of another project, it builds the runner and the SDK, and leaves the settings alone.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  set(BUILD_TESTING OFF)
  add_compile_options($<$<CONFIG:>:-O2>) # the reference is slow without it
endif()
option(TC_OWN_BACKENDS "Build the suite's own backends" ${PROJECT_IS_TOP_LEVEL})
option(TC_THOROUGH "Let the tests take all cases, not a sample" OFF)
option(TC_WERROR "Treat warnings as errors" OFF)
set(TC_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(BUILD_TESTING AND NOT TC_OWN_BACKENDS)
  message(FATAL_ERROR "The tests need TC_OWN_BACKENDS: add -DBUILD_TESTING=OFF")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # once installed, it loads the libraries that it was built on
find_program(TC_CCACHE ccache)
foreach(language C CXX CUDA)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
  if(TC_CCACHE)
    set(CMAKE_${language}_COMPILER_LAUNCHER "${TC_CCACHE}")
  endif()
endforeach()

# Catalogue entries leave out trailing fields on purpose.
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${TC_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
add_compile_definitions(_GNU_SOURCE TC_VERSION="${PROJECT_VERSION}")
if(TC_SANITIZE)
  set(sanitize -fsanitize=${TC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
  add_link_options(${sanitize})
endif()

# The build tree is laid out as an installation is, so the runner finds its parts in either.
set(TC_PRIVATE_DIR lib/tensor-conformance)
set(TC_BACKEND_DIR ${TC_PRIVATE_DIR}/backends)
set(TC_SHARE_DIR share/tensor-conformance)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
if(BUILD_TESTING)
  enable_testing()
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
endif()
include(spec/cmake/targets.cmake)

# A part sees only the headers of the targets that it links, which keeps the arrows one way.
add_subdirectory(spec)
add_subdirectory(reference)
add_subdirectory(reports)
add_subdirectory(runner)
add_subdirectory(backends)

include(spec/cmake/TensorConformanceTesting.cmake)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(runner/package)
endif()
