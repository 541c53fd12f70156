# Compares wgk with @huggingface/jinja. `./dev test` installs that here with `npm ci`.
add_executable(jinja_driver driver.cpp)
target_link_libraries(jinja_driver PRIVATE wgk_cases)

find_program(WGK_NODE node)
add_test(NAME jinja COMMAND ${WGK_NODE} --test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(jinja PROPERTIES
  LABELS oracle ENVIRONMENT WGK_JINJA_DRIVER=$<TARGET_FILE:jinja_driver>)
# A glob, so that the next build notices an installation.
file(GLOB oracle CONFIGURE_DEPENDS node_modules/@huggingface/jinja/package.json)
if(NOT WGK_NODE OR NOT oracle)
  set_tests_properties(jinja PROPERTIES DISABLED ON)
endif()
