find_package(CLI11 2.1 REQUIRED)

wgk_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(wgk ${sources})
target_link_libraries(wgk PRIVATE wgk_author wgk_check wgk_harness wgk_model CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS WGK_VERSION="${PROJECT_VERSION}")
# Parsing a command line takes no time, but optimising CLI11 takes half a minute.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
