# The native side of web/tests/library/plans.test.ts.
set(web ${PROJECT_SOURCE_DIR}/web)
add_executable(native_plans EXCLUDE_FROM_ALL native_plans.cpp
  ${web}/planner/plan_json.cpp ${web}/planner/profile_json.cpp ${web}/planner/request_json.cpp)
target_include_directories(native_plans PRIVATE ${web})
target_link_libraries(native_plans PRIVATE wgk_cases)

# Emscripten builds these. The targets give the linter their flags, one module at a time.
foreach(module planner harness)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/${module}/*.cpp)
  add_library(web_${module}_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(web_${module}_sources PRIVATE ${web})
  target_link_libraries(web_${module}_sources PRIVATE wgk_settings)
endforeach()

# web/tests/proof compiles what this prints with Chromium's compiler.
add_executable(render_shaders EXCLUDE_FROM_ALL render_shaders.cpp)
target_link_libraries(render_shaders PRIVATE wgk_check)
