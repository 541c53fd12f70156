# The WebAssembly modules. `./dev web-build` configures this with Emscripten's toolchain.
cmake_minimum_required(VERSION 3.25)
project(wgk_web LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH WGK_ROOT)

# Both libraries are used as headers alone. Their folder may hold the host's headers too.
find_path(WGK_FMT fmt/format.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(WGK_JSON nlohmann/json.hpp REQUIRED NO_CMAKE_FIND_ROOT_PATH)
add_compile_options(-idirafter${WGK_FMT} -idirafter${WGK_JSON})
add_compile_definitions(FMT_HEADER_ONLY FMT_USE_LOCALE=0 JSON_NO_IO NDEBUG)

include_directories(${WGK_ROOT}/include ${WGK_ROOT}/src ${PROJECT_SOURCE_DIR})
add_compile_options(-Oz -fwasm-exceptions -ffp-contract=off
  -Wall -Wextra -Wno-missing-field-initializers -Werror)

# Makes the library web_<name> from the .cpp files that `patterns` match under the project's root,
# less those in EXCLUDE. They are compiled as one text.
function(wgk_web_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "EXCLUDE")
  list(TRANSFORM room_UNPARSED_ARGUMENTS PREPEND ${WGK_ROOT}/)
  list(TRANSFORM room_EXCLUDE PREPEND ${WGK_ROOT}/)
  file(GLOB sources CONFIGURE_DEPENDS ${room_UNPARSED_ARGUMENTS})
  list(REMOVE_ITEM sources ${room_EXCLUDE})
  add_library(web_${name} OBJECT ${sources})
endfunction()

# Emscripten would compile all of libc++ on first use, which takes a minute. This is the part that
# wgk needs, so code that reaches for a stream, a locale or a file fails to link.
set(libcxx ${EMSCRIPTEN_ROOT_PATH}/system/lib/libcxx/src)
set(libcxx_parts algorithm condition_variable condition_variable_destructor error_category exception
  filesystem/path functional future hash memory mutex mutex_destructor new new_helpers optional
  stdexcept string system_error thread variant verbose_abort)
list(TRANSFORM libcxx_parts REPLACE ".+" "${libcxx}/\\0.cpp")
add_library(web_libcxx STATIC ${libcxx_parts})
target_include_directories(web_libcxx PRIVATE ${libcxx})
target_compile_definitions(web_libcxx PRIVATE _LIBCPP_BUILDING_LIBRARY LIBCXX_BUILDING_LIBCXXABI)
target_compile_options(web_libcxx PRIVATE -w)
target_link_libraries(web_libcxx INTERFACE c++abi unwind)
target_link_options(web_libcxx INTERFACE -nostdlibxx)
set_target_properties(web_libcxx PROPERTIES CXX_STANDARD 23)
# These change what the headers declare.
set_source_files_properties(${libcxx}/condition_variable_destructor.cpp
  ${libcxx}/error_category.cpp ${libcxx}/mutex_destructor.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Makes <name>.wasm from the planner's rooms and those named, one of which defines module_commands.
# It needs none of Emscripten's JavaScript: web/src/wasm.ts loads it.
function(wgk_web_module name)
  set(rooms core wgsl lang package hub plan binding ${ARGN} libcxx)
  list(TRANSFORM rooms PREPEND web_)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${rooms})
  set_target_properties(${name} PROPERTIES
    SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_options(${name} PRIVATE -fwasm-exceptions --no-entry -sSTRICT -sSTANDALONE_WASM
    -sFILESYSTEM=0 -sEXPORTED_FUNCTIONS=_wgk_message,_wgk_answer
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
    # The language's limits allow for 512 KB. The stack lies first, so that overflowing it traps.
    -sSTACK_SIZE=1MB -Wl,--stack-first
    # Above -O1, Emscripten passes flags that conda-forge's older Binaryen does not know.
    -O1 -Wno-version-check)
  set_property(GLOBAL APPEND PROPERTY WGK_WEB_MODULES ${PROJECT_BINARY_DIR}/${name}.wasm)
endfunction()

wgk_web_room(core
  src/core/clean_text.cpp src/core/dtype.cpp src/core/shape.cpp src/core/suggest.cpp)
wgk_web_room(wgsl src/wgsl/depth.cpp src/wgsl/tokens.cpp)
wgk_web_room(lang src/lang/*.cpp EXCLUDE src/lang/json_file.cpp)
wgk_web_room(package src/package/*.cpp EXCLUDE src/package/folder.cpp)
wgk_web_room(hub src/hub/hub_id.cpp src/hub/metadata.cpp)
wgk_web_room(plan src/plan/*.cpp)
wgk_web_room(binding web/planner/*.cpp EXCLUDE web/planner/planner_module.cpp)
wgk_web_room(planner_module web/planner/planner_module.cpp)
wgk_web_module(planner planner_module)
find_program(WGK_WASM_OPT wasm-opt REQUIRED HINTS ${EMSCRIPTEN_ROOT_PATH}/../../bin)
add_custom_command(TARGET planner POST_BUILD COMMAND ${WGK_WASM_OPT} -O2 planner.wasm -o planner.wasm)
add_subdirectory(harness)

find_program(WGK_NODE node REQUIRED)
get_property(modules GLOBAL PROPERTY WGK_WEB_MODULES)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${WGK_ROOT}/kernels/*)
add_custom_command(OUTPUT ${PROJECT_SOURCE_DIR}/embedded/builtins.js VERBATIM
  DEPENDS tools/embed.ts ${modules} ${kernels}
  COMMAND ${WGK_NODE} --no-warnings ${PROJECT_SOURCE_DIR}/tools/embed.ts ${modules})

file(GLOB library CONFIGURE_DEPENDS src/*.ts)
add_custom_command(OUTPUT ${PROJECT_SOURCE_DIR}/dist/index.js VERBATIM
  DEPENDS ${library} tsconfig.json tsconfig.dist.json WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E rm -rf dist
  COMMAND ${WGK_NODE} node_modules/typescript/bin/tsc --project tsconfig.dist.json
  COMMAND ${CMAKE_COMMAND} -E copy ${WGK_ROOT}/LICENSE dist)

add_custom_target(npm_package ALL
  DEPENDS ${PROJECT_SOURCE_DIR}/embedded/builtins.js ${PROJECT_SOURCE_DIR}/dist/index.js)
