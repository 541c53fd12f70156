add_executable(host_costs host_costs.cpp)
target_link_libraries(host_costs PRIVATE wgk_runtime wgk::webgpu)
