# CPack runs this on the installed files, before it packs them.
set(stage "${CPACK_TEMPORARY_INSTALL_DIRECTORY}")
if(CPACK_GENERATOR STREQUAL DEB)
  execute_process(COMMAND gzip -9n "${stage}/main/usr/share/man/man1/conformance-runner.1"
    COMMAND_ERROR_IS_FATAL ANY)
else()
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/../bundle/complete" "${stage}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()
