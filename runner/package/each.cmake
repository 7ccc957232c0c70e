# CPack reads this before each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_STRIP_FILES ON)
endif()
