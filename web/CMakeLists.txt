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
# A size_t has 32 bits here, and a tensor's size may need more.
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

# Makes <name>.wasm from the planner's rooms and those named, one of which defines module_commands.
# It needs none of Emscripten's JavaScript: web/src/wasm.ts loads it.
function(wgk_web_module name)
  set(rooms core wgsl lang package hub plan binding ${ARGN})
  list(TRANSFORM rooms PREPEND web_)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${rooms})
  set_target_properties(${name} PROPERTIES SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # The language's limits allow for a stack of 512 KB. It lies first, so that overflowing it traps.
  # Above -O1, Emscripten needs a newer Binaryen than conda-forge gives it.
  target_link_options(${name} PRIVATE -O1 -Wno-version-check -fwasm-exceptions --no-entry -sSTRICT -sSTANDALONE_WASM
    -sFILESYSTEM=0 -sEXPORTED_FUNCTIONS=_wgk_message,_wgk_answer -sALLOW_MEMORY_GROWTH
    -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -Wl,--stack-first,--compress-relocations)
  set_property(GLOBAL APPEND PROPERTY WGK_WEB_MODULES ${PROJECT_BINARY_DIR}/${name}.wasm)
endfunction()

wgk_web_room(core src/core/clean_text.cpp src/core/dtype.cpp src/core/shape.cpp src/core/suggest.cpp)
wgk_web_room(wgsl src/wgsl/depth.cpp src/wgsl/tokens.cpp)
wgk_web_room(lang src/lang/*.cpp EXCLUDE src/lang/json_file.cpp)
wgk_web_room(package src/package/*.cpp EXCLUDE src/package/folder.cpp)
wgk_web_room(hub src/hub/hub_id.cpp src/hub/metadata.cpp)
wgk_web_room(plan src/plan/*.cpp)
wgk_web_room(binding web/planner/*.cpp EXCLUDE web/planner/planner_module.cpp)
wgk_web_room(planner_module web/planner/planner_module.cpp)
wgk_web_module(planner planner_module)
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
  COMMAND ${WGK_NODE} node_modules/typescript/bin/tsc --project tsconfig.dist.json)

add_custom_target(npm_package ALL
  DEPENDS ${PROJECT_SOURCE_DIR}/embedded/builtins.js ${PROJECT_SOURCE_DIR}/dist/index.js)
