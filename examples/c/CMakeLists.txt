cmake_minimum_required(VERSION 3.25)
project(softmax LANGUAGES C)

find_package(wgk REQUIRED)
add_executable(softmax softmax.c)
target_link_libraries(softmax PRIVATE wgk::wgk)
