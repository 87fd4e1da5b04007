# The page of --report is web/page.html with its style and scripts inside, embedded in the binary.
function(gpureco_read_web_files variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "web/${name}")
    file(READ "web/${name}" text)
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

gpureco_read_web_files(style page.css display.css charts.css narrow.css)
gpureco_read_web_files(script elements.js scene.js view.js display.js plots.js sections.js)
gpureco_read_web_files(html page.html)
string(CONFIGURE "${html}" page @ONLY)
configure_file(page_template.cpp.in page_template.cpp @ONLY)

add_library(gpureco_page_template STATIC "${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp")
