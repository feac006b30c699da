# add_layer(NAME [INTO TARGET] [USES LAYER...]) compiles src/NAME, by default as viewbridge_NAME.
#
# Its include path holds links to that folder and to those that it uses, and to no others. So an
# include that runs against the layers does not compile.
function(add_layer name)
  cmake_parse_arguments(layer "" "INTO" "USES" ${ARGN})
  set(target ${layer_INTO})
  if(NOT target)
    set(target viewbridge_${name})
    add_library(${target} OBJECT)
  endif()
  set(folder "${PROJECT_SOURCE_DIR}/src/${name}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/vector/|/vector_kernels.cpp$")  # compiled once for each width
  target_sources(${target} PRIVATE ${sources})

  set(links "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${links}")
  file(CREATE_LINK "${folder}" "${links}/${name}" SYMBOLIC)
  target_include_directories(${target} PUBLIC "${links}" "${PROJECT_SOURCE_DIR}/include")
  list(TRANSFORM layer_USES PREPEND viewbridge_)
  foreach(used ${layer_USES})
    target_include_directories(${target} PUBLIC $<TARGET_PROPERTY:${used},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)

  # Headers and their templates are most of a file's time, so a layer is one translation unit.
  set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${name})
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
endfunction()

# add_unit(TARGET NAME LEVEL GLOB...) takes files out of their layer's unit, for a unit that a release
# build optimizes at LEVEL. Loops over arrays get 3, and code that no time step runs gets 1.
function(add_unit target name level)
  file(GLOB sources ${ARGN})
  set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${name})
  set(unit "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${name}_cxx.cxx")
  set_property(SOURCE "${unit}" PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O${level}>)
endfunction()

# Kernels are compiled for each width of vector, and one is chosen at run time. 16 bytes are SSE2 or
# NEON, and elsewhere whatever the compiler makes of them.
set(vector_widths 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND vector_widths 32 64)
  set(instructions_32 -mavx2 -mfma)
  set(instructions_64 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

# The target `name` compiles the further arguments for vectors of `bytes`, as part of `layer`.
function(add_vector_build name layer bytes)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE viewbridge_${layer})
  target_compile_definitions(${name} PRIVATE VIEWBRIDGE_VECTOR_BYTES=${bytes})
  target_compile_options(${name} PRIVATE ${instructions_${bytes}})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden)
  set_property(TARGET viewbridge_${layer} APPEND PROPERTY VECTOR_BUILDS ${name})
endfunction()

# Puts the code of the layers in a shared library.
function(link_layers target)
  foreach(layer ${ARGN})
    get_property(builds TARGET viewbridge_${layer} PROPERTY VECTOR_BUILDS)
    target_link_libraries(${target} PRIVATE viewbridge_${layer} ${builds})
  endforeach()
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# Joins headers into one string literal in generated/, for NVRTC to compile for the GPU. Each comes
# after those that it includes.
function(embed_headers output)
  set(literals "")
  foreach(name ${ARGN})
    file(READ ${name}.hpp text)
    string(REGEX REPLACE "#pragma once|#include \"[a-z_]+.hpp\"" "" text "${text}")
    string(APPEND literals "R\"cuda(${text})cuda\"\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.hpp)
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@literals@" @ONLY)
endfunction()
