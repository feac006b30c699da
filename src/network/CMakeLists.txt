add_layer(network USES call)
add_unit(viewbridge_network loading 1 onnx/*.cpp graph/*.cpp gpu/*.cpp header/*.cpp)

# The same bits everywhere: the compiler may fuse and reorder nothing.
set(exact -ffp-contract=off -fno-math-errno)
target_compile_options(viewbridge_network PRIVATE ${exact})

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")  # to interleave independent chains
  set_property(SOURCE cpu/vector/functions.cpp PROPERTY COMPILE_OPTIONS -fschedule-insns -fsched-pressure)
endif()
foreach(bytes ${vector_widths})
  add_vector_build(network_in_${bytes} network ${bytes} cpu/vector/kernels.cpp cpu/vector/functions.cpp
    header/vector/row_loops.cpp)
  target_compile_options(network_in_${bytes} PRIVATE ${exact} -ftree-vectorize -Wno-psabi
    $<$<NOT:$<CONFIG:Sanitized>>:-O2>)  # to keep make test-library short
endforeach()

set(math arithmetic lanes elementary branching functions)
list(TRANSFORM math PREPEND "${PROJECT_SOURCE_DIR}/include/viewbridge/math/")
embed_headers(network_math.inc ${math} gpu/device/launch)
embed_headers(network_device.inc
  gpu/device/packs gpu/device/block gpu/device/fields gpu/device/feed gpu/device/layer)
target_include_directories(viewbridge_network PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
