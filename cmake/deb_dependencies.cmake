# Run by CPack on the staged files. The .deb depends on the libraries that the binary needs, and
# only recommends those of the modules that are loaded on demand. CPack's own scan knows no such
# difference.
set(scratch "${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps")
file(WRITE "${scratch}/debian/control" "")

function(add_packages_for field pattern)
  file(GLOB_RECURSE files "${CPACK_TEMPORARY_DIRECTORY}/usr/${pattern}")
  if(files)
    execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info --warnings=0 ${files}
      WORKING_DIRECTORY "${scratch}" OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
      COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "shlibs:Depends=" "" found "${found}")
    set(${field} "${found}, ${${field}}" PARENT_SCOPE)
  endif()
endfunction()

add_packages_for(CPACK_DEBIAN_PACKAGE_DEPENDS "bin/*")
add_packages_for(CPACK_DEBIAN_PACKAGE_RECOMMENDS "*.so")
