# The engine that runs exported models. It needs only the headers in src/ and include/.
set(root ${CMAKE_CURRENT_LIST_DIR}/../..)

# The same bits everywhere: the compiler may fuse and reorder nothing, whatever flags came before.
set(options -fno-fast-math -ffp-contract=off -fno-math-errno -Wall -Wextra)

add_library(viewbridge_network STATIC)
set(targets viewbridge_network)

# Each group is one translation unit, since the standard headers are most of each file's time.
set(files_engine *.cpp cpu/*.cpp)
set(files_graph graph/*.cpp)
set(files_onnx onnx/*.cpp)
foreach(group engine graph onnx)
  file(GLOB sources CONFIGURE_DEPENDS ${files_${group}})
  target_sources(viewbridge_network PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(viewbridge_network PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# The kernels for each width of vector, of which one is chosen at run time. 16 bytes are SSE2 or
# NEON, and elsewhere whatever the compiler makes of them.
set(widths 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND widths 32 64)
  set(instructions_32 -mavx2 -mfma)
  set(instructions_64 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
foreach(bytes ${widths})
  set(target viewbridge_network_${bytes})
  add_library(${target} OBJECT cpu/vector/kernels.cpp)
  target_compile_definitions(${target} PRIVATE VIEWBRIDGE_VECTOR_BYTES=${bytes})
  target_compile_options(${target} PRIVATE ${instructions_${bytes}} -O2 -ftree-vectorize -Wno-psabi)
  target_sources(viewbridge_network PRIVATE $<TARGET_OBJECTS:${target}>)
  list(APPEND targets ${target})
endforeach()

foreach(target ${targets})
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_compile_options(${target} PRIVATE ${options})
  target_include_directories(${target} PRIVATE ${root}/src ${root}/include)
  target_include_directories(${target} SYSTEM PRIVATE ${Python_INCLUDE_DIRS})  # for abi.h
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
endforeach()
