cmake_minimum_required(VERSION 3.22)
project(implicit_step LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(viewbridge REQUIRED)

add_executable(implicit_step main.cpp)
viewbridge_add_model(implicit_step rates.onnx NAME Rates)
