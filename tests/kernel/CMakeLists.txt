add_executable(kernel_test kernel_test.cpp)
viewbridge_add_model(kernel_test cell.onnx NAME Cell)
viewbridge_add_model(kernel_test wide.onnx NAME Wide)
target_link_libraries(kernel_test PRIVATE GTest::gtest)
target_compile_definitions(kernel_test PRIVATE MODELS="${CMAKE_CURRENT_SOURCE_DIR}/")
warn_about_viewbridge(kernel_test)
if(NOT Kokkos_ENABLE_CUDA)
  target_compile_options(kernel_test PRIVATE -O0)
endif()
add_dependencies(cpp_tests kernel_test)
add_test(NAME kernel_test COMMAND kernel_test)
set_tests_properties(kernel_test PROPERTIES TIMEOUT 600
  ENVIRONMENT "OMP_PROC_BIND=false;OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive")

if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitized")
  add_dependencies(python_tests implicit_step)
endif()

# clang-tidy reads these, and builds nothing.
add_custom_target(generated_headers)
add_dependencies(generated_headers
  kernel_test_Cell_header kernel_test_Wide_header implicit_step_Rates_header)
