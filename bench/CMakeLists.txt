add_executable(host_costs host_costs.cpp)
target_link_libraries(host_costs PRIVATE wgk_runtime wgk::webgpu)

add_executable(time_model models/time_model.cpp)
target_link_libraries(time_model PRIVATE wgk::wgk)
