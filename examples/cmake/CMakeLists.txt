#   cmake -B build -DCMAKE_BUILD_TYPE=Release
#   cmake --build build --target app-profile      # writes app.prof; commit it
#   cmake --build build
#   cmake --build build --target app-staleness
cmake_minimum_required(VERSION 3.20)
project(app C)

add_library(collatz src/collatz.c)
add_executable(app src/main.c)
target_link_libraries(app PRIVATE collatz)

find_package(csspgo REQUIRED)
csspgo_optimize(app PROFILE app.prof TRAIN app 10000 MAX_STALE 20)
