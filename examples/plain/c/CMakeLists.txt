# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where viewbridge is installed>
# Or without CMake: cc distance.c $(pkg-config --cflags --libs viewbridge)
cmake_minimum_required(VERSION 3.22)
project(distance LANGUAGES C)

find_package(viewbridge REQUIRED)
add_executable(distance distance.c)
target_link_libraries(distance PRIVATE viewbridge::core)
