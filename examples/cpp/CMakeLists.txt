cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES CXX)

find_package(wgk REQUIRED)

add_executable(pool pool.cpp)
target_link_libraries(pool PRIVATE wgk::wgk)

add_executable(model model.cpp)
target_link_libraries(model PRIVATE wgk::wgk)

add_executable(own_device own_device.cpp)
target_link_libraries(own_device PRIVATE wgk::wgk wgk::webgpu)
