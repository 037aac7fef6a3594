# cpack runs this on the files that it is about to pack.

# Debian keeps two of them in its own way.
if(CPACK_GENERATOR STREQUAL DEB)
  set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
  # Its zsh does not search /usr/share/zsh/site-functions.
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  execute_process(COMMAND gzip -9n "${share}/man/man1/cudatap.1" COMMAND_ERROR_IS_FATAL ANY)
endif()

# Whatever the builder's umask.
execute_process(COMMAND chmod -R u+w,go=u-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
