# One program, which links neither Python nor Kokkos. `make test-library` runs it.
enable_language(C)
if(VIEWBRIDGE_GTEST_SOURCES)  # for another processor
  set(BUILD_GMOCK OFF CACHE BOOL "")
  add_subdirectory(${VIEWBRIDGE_GTEST_SOURCES} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest CONFIG REQUIRED PATHS ${PROJECT_SOURCE_DIR}/build/packages/googletest/usr)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
add_executable(library_tests ${sources})
target_link_libraries(library_tests PRIVATE viewbridge::core GTest::gtest_main Threads::Threads)
target_compile_options(library_tests PRIVATE -Werror $<$<COMPILE_LANGUAGE:C>:-pedantic>)
target_compile_definitions(library_tests PRIVATE MODELS="${CMAKE_CURRENT_SOURCE_DIR}/"
  HAS_PYTHON=$<BOOL:${VIEWBRIDGE_ENABLE_PYTHON}>)
set_target_properties(library_tests PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 C_STANDARD 99 C_EXTENSIONS OFF)
add_test(NAME library COMMAND library_tests)
