find_package(GTest REQUIRED CONFIG)

# Each builds the tests of one label.
add_custom_target(all_host_tests)
add_custom_target(all_device_tests)

# Makes <name>_tests from tests/<name>/, linked with `room` and what that room uses.
# SHARDS runs it as that many tests, which can run at the same time.
function(wgk_add_tests name room label)
  cmake_parse_arguments(PARSE_ARGV 3 tests "" "SHARDS" "")
  wgk_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_tests PRIVATE wgk_${room} GTest::gmock GTest::gtest_main)
  # Optimising a test's own code costs far more build time than it saves in running.
  target_compile_options(${name}_tests PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  target_compile_definitions(${name}_tests PRIVATE $<$<CONFIG:Sanitize>:WGK_SANITIZED>)
  if(NOT tests_SHARDS)
    set(tests_SHARDS 1)
  endif()
  math(EXPR last "${tests_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}.${shard} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}.${shard} PROPERTIES LABELS ${label} ENVIRONMENT
      "HF_HUB_OFFLINE=1;GTEST_TOTAL_SHARDS=${tests_SHARDS};GTEST_SHARD_INDEX=${shard}")
  endforeach()
  add_dependencies(all_${label}_tests ${name}_tests)
endfunction()

foreach(room core reference wgsl lang package cases check hub plan tuning)
  wgk_add_tests(${room} ${room} host)
endforeach()
foreach(room gpu runtime harness)
  wgk_add_tests(${room} ${room} device)
endforeach()
wgk_add_tests(operators harness device SHARDS 8)
if(WGK_ONNX)
  wgk_add_tests(model model host)
endif()
wgk_add_tests(session model device)
add_executable(onnx_node_driver onnx_nodes/driver.cpp)
target_link_libraries(onnx_node_driver PRIVATE wgk_model)
add_subdirectory(jinja)
target_link_libraries(gpu_tests PRIVATE wgk::webgpu)
