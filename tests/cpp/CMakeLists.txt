add_custom_target(cpp_tests)

function(add_cpp_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE viewbridge::embed GTest::gtest)
  warn_about_viewbridge(${name})
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${name} PRIVATE -O0)  # compiling them takes far longer than running them
  endif()
  add_dependencies(cpp_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  # What a Kokkos lacks is left out when compiling, so any skip is unexpected.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "SKIPPED" TIMEOUT 600
                                          ENVIRONMENT OMP_PROC_BIND=false)
endfunction()

add_cpp_test(embedded_test main.cpp export_test.cpp element_test.cpp import_test.cpp
             function_test.cpp out_test.cpp takes_test.cpp tools_test.cpp host_test.cpp
             checks_test.cpp routine_test.cpp cast_test.cpp load_test.cpp span_test.cpp)
if(Kokkos_ENABLE_CUDA)
  set_property(TEST embedded_test PROPERTY RUN_SERIAL ON)  # it measures all of the GPU's memory
elseif(NOT GROUP STREQUAL "lint")
  # Kokkos and GoogleTest are most of each file's time.
  set_target_properties(embedded_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
add_test(NAME recording COMMAND sh -c [[rm -f run*.h5* && exec "$0" "$@"]] $<TARGET_FILE:embedded_test>
         --gtest_filter=*AreRecorded)
set_tests_properties(recording PROPERTIES ENVIRONMENT "OMP_PROC_BIND=false;VIEWBRIDGE_RECORD=run.h5")
add_cpp_test(process_test process_test.cpp)
if(Kokkos_ENABLE_CUDA)
  add_cpp_test(stream_test main.cpp deaths_test.cpp exported_test.cpp graphs_test.cpp
               streams_test.cpp)
  target_compile_definitions(stream_test PRIVATE SOURCES="${root}")
  add_test(NAME stream_recording COMMAND sh -c [[rm -f streams.h5* && "$0" "$@" && test -s streams.h5]]
           $<TARGET_FILE:stream_test> --gtest_filter=*NeitherACall*/1)
  set_tests_properties(stream_recording PROPERTIES ENVIRONMENT VIEWBRIDGE_RECORD=streams.h5)
endif()

# A program that knows nothing of Python loads a plugin that starts it.
add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE viewbridge::embed)
target_compile_options(plugin PRIVATE $<$<NOT:$<BOOL:${Kokkos_ENABLE_CUDA}>>:-O0>)
warn_about_viewbridge(plugin)
add_executable(plugin_loader plugin_loader.cpp)
target_link_libraries(plugin_loader PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cpp_tests plugin plugin_loader)
# Under a second name, it is a second library with a Session of its own.
add_custom_command(TARGET plugin POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:plugin> second_plugin.so)
add_test(NAME plugins_share_python COMMAND plugin_loader $<TARGET_FILE:plugin> kokkos session sum
         offer_import ./second_plugin.so kokkos session sum weigh_offered_import end_session
         $<TARGET_FILE:plugin> sum end_session end_kokkos)
set_tests_properties(plugins_share_python PROPERTIES FAIL_REGULAR_EXPRESSION "error: ")

function(add_compile_error_test name message)
  add_library(unsupported_${name} OBJECT EXCLUDE_FROM_ALL unsupported.cpp)
  target_link_libraries(unsupported_${name} PRIVATE viewbridge::viewbridge)
  target_compile_definitions(unsupported_${name} PRIVATE UNSUPPORTED_${name})
  set_property(TARGET unsupported_${name} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME unsupported_${name}
           COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target unsupported_${name})
  set_tests_properties(unsupported_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "viewbridge: ${message}" FAIL_REGULAR_EXPRESSION "error:.*error:"
    RESOURCE_LOCK build_folder)
endfunction()

add_compile_error_test(ELEMENT "elements must be")
add_compile_error_test(ARGUMENT "an argument must be")
add_compile_error_test(RESULT "an unmanaged View cannot")

if(Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  add_cpp_test(ports_test main.cpp ports_test.cpp)
  viewbridge_add_model(ports_test ${root}/python/viewbridge/_commands/self_test.onnx NAME SelfTest)
  target_compile_definitions(ports_test PRIVATE SOURCES="${root}")
  target_compile_options(ports_test PRIVATE -O1)
  add_test(NAME ports_recording COMMAND sh -c [[rm -f ports.h5 && exec "$0" "$@"]] $<TARGET_FILE:ports_test>
           --gtest_filter=Recording.*)
  set_tests_properties(ports_recording PROPERTIES ENVIRONMENT VIEWBRIDGE_RECORD=ports.h5)
endif()
