cmake_minimum_required(VERSION 3.13)
project(search_logs CXX)
set(CMAKE_CXX_STANDARD 17)

add_subdirectory(re2)
add_executable(app driver.cc)
target_link_libraries(app re2::re2)
