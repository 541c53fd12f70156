# Looks for protobuf and for ONNX's schema: in the usual prefixes (add one with ONNX_ROOT), then in
# the Python package `onnx`. Sets onnx_libraries_found.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE QUIET)
endif()

find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_Interpreter_FOUND)
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -c
      "import importlib.util as u; print(u.find_spec('onnx').submodule_search_locations[0])"
    OUTPUT_VARIABLE onnx_package_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_file(WGK_ONNX_SCHEMA onnx-ml.proto HINTS ${ONNX_ROOT} PATHS "${onnx_package_folder}"
  PATH_SUFFIXES onnx include/onnx DOC "ONNX's onnx-ml.proto")

if(TARGET protobuf::libprotobuf-lite AND TARGET protobuf::protoc AND WGK_ONNX_SCHEMA)
  set(onnx_libraries_found ON)
endif()

# Makes the library `target` from the schema. Its header is <onnx-ml.pb.h>.
function(wgk_add_onnx_schema target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/onnx)
  file(MAKE_DIRECTORY ${folder})
  cmake_path(GET WGK_ONNX_SCHEMA PARENT_PATH schema_folder)
  add_custom_command(OUTPUT ${folder}/onnx-ml.pb.cc ${folder}/onnx-ml.pb.h VERBATIM
    DEPENDS ${WGK_ONNX_SCHEMA} protobuf::protoc
    COMMAND protobuf::protoc --proto_path=${schema_folder} --cpp_out=lite:${folder}
      ${WGK_ONNX_SCHEMA})
  add_custom_target(${target}_header DEPENDS ${folder}/onnx-ml.pb.h)

  add_library(${target} STATIC ${folder}/onnx-ml.pb.cc)
  add_dependencies(${target} ${target}_header)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} SYSTEM PUBLIC ${folder})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf-lite)
  target_compile_options(${target} PRIVATE $<IF:$<CXX_COMPILER_ID:MSVC>,/w,-w>)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Protobuf names dozens of Abseil's libraries, and each one that is loaded delays every command.
    target_link_options(${target} INTERFACE LINKER:--as-needed)
  endif()
endfunction()

# Lets `target` include "onnx_functions.inc". Without the Python package `onnx` it holds no function.
function(wgk_embed_onnx_functions target)
  set(numbers ${CMAKE_CURRENT_BINARY_DIR}/onnx/onnx_functions.inc)
  if(NOT onnx_package_folder)
    message(STATUS "Without the Python package onnx, ONNX's own function bodies are left out")
    file(CONFIGURE OUTPUT ${numbers} CONTENT "8, 0")  # ir_version: 0
    return()
  endif()
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/onnx_functions.py)
  add_custom_command(OUTPUT ${numbers} DEPENDS ${script} ${WGK_ONNX_SCHEMA} VERBATIM
    COMMAND ${Python3_EXECUTABLE} ${script} ${numbers})
  add_custom_target(wgk_onnx_functions DEPENDS ${numbers})
  add_dependencies(${target} wgk_onnx_functions)
  add_dependencies(wgk_onnx_schema_header wgk_onnx_functions)  # For the linter.
endfunction()
