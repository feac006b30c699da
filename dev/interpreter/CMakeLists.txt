# A `python` with the flags of the test programs. A sanitizer has to be in a process from its start,
# and LD_PRELOAD would put it in every compiler and shell that a test runs as well.
cmake_minimum_required(VERSION 3.22)
project(interpreter LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
add_executable(python main.cpp)
target_link_libraries(python PRIVATE Python::Python)
# The sanitizer looks for __cxa_throw when it starts.
target_link_options(python PRIVATE LINKER:--no-as-needed)
