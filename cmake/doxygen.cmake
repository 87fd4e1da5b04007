# The target `doxygen` writes the reference of the public headers to doxygen/html in the build folder.
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  return()
endif()

set(DOXYGEN_OUTPUT_DIRECTORY doxygen)
set(DOXYGEN_FILE_PATTERNS *.hpp *.h)
set(DOXYGEN_EXCLUDE_PATTERNS */detail/* */kernels/* */detector_text.hpp */lanes_cpu.h */lanes_opencl.h)
set(DOXYGEN_EXCLUDE_SYMBOLS detail *::detail *::detail::*)
set(DOXYGEN_STRIP_FROM_INC_PATH "${PROJECT_SOURCE_DIR}")
set(DOXYGEN_EXTRACT_ALL YES)
set(DOXYGEN_EXTRACT_STATIC YES)  # Every function of the kernel dialect is static.
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
set(DOXYGEN_HIDE_FRIEND_COMPOUNDS YES)
set(DOXYGEN_GENERATE_TREEVIEW YES)
set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_QUIET YES)
set(DOXYGEN_MACRO_EXPANSION YES)
set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
set(DOXYGEN_PREDEFINED "GR_NAMESPACE(name)=namespace name {" "GR_END_NAMESPACE=}" "GR_FN=")
doxygen_add_docs(doxygen Base Kernels Standalone/Io Standalone/Runner
  COMMENT "Writing doxygen/html/index.html")
