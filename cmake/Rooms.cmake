# What every target of this project is compiled with.
add_library(wgk_settings INTERFACE)
target_include_directories(wgk_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(wgk_settings INTERFACE fmt::fmt Threads::Threads)
target_compile_features(wgk_settings INTERFACE cxx_std_20)

# Set on the folder, so that they do not reach a project that links wgk.
if(MSVC)
  add_compile_options(/W4 /utf-8 $<$<BOOL:${WGK_WERROR}>:/WX>)
else()
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${WGK_WERROR}>:-Werror>)
endif()

# Lists the .cpp files in `folder`, and notices new ones without a manual reconfigure.
function(wgk_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Makes the library wgk_<name> from src/<name>/. It links only the rooms named in USES, so a call
# into any other room fails to link in this room's tests.
function(wgk_add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "USES")
  wgk_sources(sources ${PROJECT_SOURCE_DIR}/src/${name})
  add_library(wgk_${name} STATIC ${sources})
  list(TRANSFORM room_USES PREPEND wgk_)
  target_link_libraries(wgk_${name} PUBLIC wgk_settings ${room_USES})
endfunction()

# Once installed, `target` looks for shared libraries in `folder`, which is relative to its own.
function(wgk_find_libraries_in target folder)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ${WGK_KEEP_LINK_PATHS}
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${folder}")
endfunction()
