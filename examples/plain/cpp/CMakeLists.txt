# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where viewbridge is installed>
cmake_minimum_required(VERSION 3.22)
project(guarded LANGUAGES CXX)

find_package(viewbridge REQUIRED COMPONENTS core)
add_executable(guarded guarded.cpp)
target_link_libraries(guarded PRIVATE viewbridge::core)
