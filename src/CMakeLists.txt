include(../cmake/layer.cmake)

add_layer(array)
add_unit(viewbridge_array loops 3 array/*.cpp)
add_layer(device USES array)
add_unit(viewbridge_device loops 3 device/copies/cast.cpp)
embed_headers(strided_casts.inc ../include/viewbridge/core/strided_casts)
embed_headers(strided_copy.inc ../include/viewbridge/core/strided_copy)
target_include_directories(viewbridge_device PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_layer(call USES device)
add_layer(record USES call)
add_layer(emulator USES record)
add_unit(viewbridge_emulator loops 3 emulator/scan/*.cpp emulator/figures/*.cpp)
add_subdirectory(network)
add_layer(library USES emulator network)

add_library(viewbridge SHARED)
add_library(viewbridge::core ALIAS viewbridge)
link_layers(viewbridge array device call record emulator network library)
target_include_directories(viewbridge INTERFACE "${PROJECT_SOURCE_DIR}/include")
# It holds each thread's state, which outlives a plugin that loaded it.
target_link_options(viewbridge PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
target_link_libraries(viewbridge INTERFACE ${CMAKE_DL_LIBS})
target_compile_features(viewbridge INTERFACE cxx_std_17)

add_executable(viewbridge-header header_command/main.cpp header_command/files.cpp)
add_executable(viewbridge::header ALIAS viewbridge-header)
target_link_libraries(viewbridge-header PRIVATE viewbridge)

if(NOT VIEWBRIDGE_ENABLE_PYTHON)
  return()
endif()

# A library of its own, since Kokkos loads it into programs that know nothing of us.
add_layer(tools USES array)
target_include_directories(viewbridge_tools SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
add_library(viewbridge_tool_library SHARED)
link_layers(viewbridge_tool_library tools)
set_target_properties(viewbridge_tool_library PROPERTIES OUTPUT_NAME viewbridge_tools)
target_link_options(viewbridge_tool_library PRIVATE LINKER:-Bsymbolic LINKER:-z,defs
  LINKER:-z,nodelete "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tools/exports.map")

add_subdirectory(linalg)
add_subdirectory(python)

# These two load the package into a program that has not linked Python.
foreach(loader viewbridge_call viewbridge_tools)
  target_compile_definitions(${loader} PRIVATE VIEWBRIDGE_PYTHON_VERSION="${python_version}"
    VIEWBRIDGE_BINDINGS_FILE="$<TARGET_FILE_NAME:_core>")
endforeach()
set_property(SOURCE call/python_loader.cpp PROPERTY COMPILE_DEFINITIONS
  VIEWBRIDGE_BUILT_PYTHON="${Python_EXECUTABLE}")
