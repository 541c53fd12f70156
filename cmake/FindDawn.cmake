# Finds an install of Dawn's shared library and defines Dawn::Dawn. Add a prefix with Dawn_ROOT.
find_path(Dawn_INCLUDE_DIR dawn/webgpu.h)
find_library(Dawn_LIBRARY webgpu_dawn)

# The headers carry no version number; wgk's shaders were written for a Dawn that has this.
if(Dawn_INCLUDE_DIR)
  file(STRINGS ${Dawn_INCLUDE_DIR}/dawn/webgpu.h Dawn_IS_RECENT
    REGEX WGPUWGSLLanguageFeatureName_BufferView)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Dawn
  REQUIRED_VARS Dawn_LIBRARY Dawn_INCLUDE_DIR Dawn_IS_RECENT
  REASON_FAILURE_MESSAGE
    "WGK_DAWN needs a shared build of Dawn from October 2026 or later: set Dawn_ROOT to its prefix.")

if(Dawn_FOUND AND NOT TARGET Dawn::Dawn)
  add_library(Dawn::Dawn UNKNOWN IMPORTED)
  set_target_properties(Dawn::Dawn PROPERTIES
    IMPORTED_LOCATION ${Dawn_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${Dawn_INCLUDE_DIR}/dawn)
endif()
