cmake_minimum_required(VERSION 3.22)
project(implicit_step LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(viewbridge REQUIRED)

add_executable(implicit_step main.cpp)
viewbridge_add_model(implicit_step rates.onnx NAME Rates)
# On a SYCL device, icpx's default arithmetic would change the bits.
target_compile_options(implicit_step PRIVATE $<$<CXX_COMPILER_ID:IntelLLVM>:-fp-model=precise>)
