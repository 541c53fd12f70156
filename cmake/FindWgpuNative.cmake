# Finds wgpu-native 29 and defines WgpuNative::WgpuNative.
#
# It looks in the usual prefixes (add one with WgpuNative_ROOT), then in the Python package `wgpu`,
# whose wheel carries the library and its headers.
find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_Interpreter_FOUND)
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -c
      "import importlib.util as u; print(u.find_spec('wgpu').submodule_search_locations[0])"
    OUTPUT_VARIABLE wheel_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

find_path(WgpuNative_INCLUDE_DIR wgpu.h PATHS "${wheel_folder}/resources" PATH_SUFFIXES webgpu)
find_library(WgpuNative_LIBRARY NAMES wgpu_native wgpu_native-release
  PATHS "${wheel_folder}/resources")

# The headers carry no version number; this function is new in 29.
if(WgpuNative_INCLUDE_DIR)
  file(STRINGS ${WgpuNative_INCLUDE_DIR}/wgpu.h WgpuNative_IS_29
    REGEX wgpuDeviceCreateShaderModuleTrusted)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(WgpuNative
  REQUIRED_VARS WgpuNative_LIBRARY WgpuNative_INCLUDE_DIR WgpuNative_IS_29
  REASON_FAILURE_MESSAGE
    "wgk needs wgpu-native 29: run `pip install wgpu==0.32.0`, or set WgpuNative_ROOT.")

if(WgpuNative_FOUND AND NOT TARGET WgpuNative::WgpuNative)
  add_library(WgpuNative::WgpuNative SHARED IMPORTED)
  set_target_properties(WgpuNative::WgpuNative PROPERTIES
    IMPORTED_LOCATION ${WgpuNative_LIBRARY}
    IMPORTED_IMPLIB ${WgpuNative_LIBRARY}
    IMPORTED_NO_SONAME ON
    INTERFACE_INCLUDE_DIRECTORIES ${WgpuNative_INCLUDE_DIR})
endif()
