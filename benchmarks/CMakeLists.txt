add_executable(call_overhead call_overhead.cpp)
target_link_libraries(call_overhead PRIVATE viewbridge::embed pybind11::headers)
warn_about_viewbridge(call_overhead)
configure_file(callees.py callees.py COPYONLY)

add_executable(tool_overhead tool_overhead.cpp)
target_link_libraries(tool_overhead PRIVATE viewbridge::embed)
warn_about_viewbridge(tool_overhead)

# Never linked: compile_time.py times its command.
add_library(compile_time OBJECT EXCLUDE_FROM_ALL compile_time.cpp)
target_link_libraries(compile_time PRIVATE viewbridge::viewbridge)
