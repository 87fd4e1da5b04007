find_package(Boost REQUIRED COMPONENTS program_options)
find_package(cereal REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_compile_definitions(GPURECO_VERSION="${PROJECT_VERSION}")

# Loaded on demand: a plain run neither needs these libraries nor waits for them to load.
function(gpureco_add_optional_module name library)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(gpureco_modules ${name})
endfunction()
add_custom_target(gpureco_modules)

# gpureco_embed_web(TARGET HEADER NAMESPACE FOLDER VARIABLE=file,file... ...)
#
# Writes a header in which each variable holds the text of its files.
function(gpureco_embed_web target header namespace folder)
  set(text "// Generated from ${folder}.\n#pragma once\n#include <string_view>\nnamespace ${namespace} {\n")
  foreach(part IN LISTS ARGN)
    string(REGEX MATCHALL "[^=,]+" files "${part}")
    list(POP_FRONT files variable)
    string(APPEND text "constexpr std::string_view ${variable} = R\"web(")
    foreach(name IN LISTS files)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
      file(READ "${folder}/${name}" content)
      string(APPEND text "${content}")
    endforeach()
    string(APPEND text ")web\";\n")
  endforeach()
  file(CONFIGURE OUTPUT "${header}" CONTENT "@text@}\n" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

add_subdirectory(Io)
add_subdirectory(Runner)
add_subdirectory(Tpc)

add_executable(gpureco main.cpp)
target_link_libraries(gpureco PRIVATE gpureco_tpc_workflow)
