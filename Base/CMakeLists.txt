add_library(gpureco_base INTERFACE)
add_library(gpureco::base ALIAS gpureco_base)
target_include_directories(gpureco_base INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
