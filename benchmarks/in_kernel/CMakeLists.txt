# in_kernel.py exports the two networks into this build folder, and then builds these.
add_executable(in_kernel EXCLUDE_FROM_ALL rows.cpp)
viewbridge_add_model(in_kernel ${CMAKE_CURRENT_BINARY_DIR}/pointwise.onnx NAME Pointwise)
viewbridge_add_model(in_kernel ${CMAKE_CURRENT_BINARY_DIR}/column.onnx NAME Column)
warn_about_viewbridge(in_kernel)

add_library(header_compile_time OBJECT EXCLUDE_FROM_ALL compile_time.cpp)
viewbridge_add_model(header_compile_time ${CMAKE_CURRENT_BINARY_DIR}/column.onnx NAME Column)

# clang-tidy runs before the networks exist.
set_target_properties(in_kernel header_compile_time PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
