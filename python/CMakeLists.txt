# Assembles the package in python/wgk of the build folder, where it can be imported.
set(package ${PROJECT_BINARY_DIR}/python/wgk)

if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

wgk_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/src)
set(CMAKE_UNITY_BUILD OFF)  # For nanobind's own library.
nanobind_add_module(wgk_python NB_SUPPRESS_WARNINGS NB_DOMAIN wgk ${sources})
target_link_libraries(wgk_python PRIVATE wgk_model)
target_compile_definitions(wgk_python PRIVATE WGK_VERSION="${PROJECT_VERSION}")
# The empty expression keeps generators with several configurations from adding a folder.
set_target_properties(wgk_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${package}$<0:>)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # The packages onnx and onnxruntime define the same ONNX classes.
  target_link_options(wgk_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS wgk/*.py wgk/*.pyi wgk/py.typed)
set(stubs ${package}/ops/__init__.pyi ${package}/ops/microsoft.pyi)
add_custom_command(OUTPUT ${stubs} DEPENDS wgk_python ${modules} write_stubs.py VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/wgk ${package}
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package})
add_custom_target(wgk_python_package ALL DEPENDS ${stubs})

if(SKBUILD)
  wgk_find_libraries_in(wgk_python .)
  wgk_find_libraries_in(wgk .)
  install(TARGETS wgk_python wgk DESTINATION wgk)
  install(FILES ${stubs} DESTINATION wgk/ops)
  install(FILES ${WgpuNative_LIBRARY} DESTINATION wgk)
endif()
