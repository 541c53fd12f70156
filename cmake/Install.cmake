# The installed package: one shared library that hides its rooms, the command, the headers, and a
# copy of wgpu-native. Every path in it is relative, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The rooms that define the public functions. The linker takes what they need from the others.
add_library(wgk_shared SHARED $<TARGET_OBJECTS:wgk_c> $<TARGET_OBJECTS:wgk_core>
  $<TARGET_OBJECTS:wgk_model> $<TARGET_OBJECTS:wgk_runtime>)
target_link_libraries(wgk_shared PRIVATE wgk_c)
target_include_directories(wgk_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(wgk_shared INTERFACE cxx_std_20)
set_target_properties(wgk_shared PROPERTIES OUTPUT_NAME wgk EXPORT_NAME wgk LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(wgk_shared PRIVATE LINKER:--version-script=${exports})
  set_target_properties(wgk_shared PROPERTIES LINK_DEPENDS ${exports})
endif()

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
wgk_find_libraries_in(wgk_shared .)
wgk_find_libraries_in(wgk ${lib_from_bin})
install(TARGETS wgk_shared EXPORT wgk-targets)
install(TARGETS wgk)
install(DIRECTORY include/wgk TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(webgpu_library "")
if(NOT WGK_DAWN)
  cmake_path(GET WgpuNative_LIBRARY FILENAME webgpu_library)
  install(FILES ${WgpuNative_LIBRARY} TYPE LIB)
  install(FILES ${WgpuNative_INCLUDE_DIR}/webgpu.h ${WgpuNative_INCLUDE_DIR}/wgpu.h
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wgk/webgpu)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wgk)
configure_package_config_file(cmake/wgk-config.cmake.in wgk-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(wgk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT wgk-targets NAMESPACE wgk:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/wgk-config.cmake ${PROJECT_BINARY_DIR}/wgk-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/wgk.pc.in wgk.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wgk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
