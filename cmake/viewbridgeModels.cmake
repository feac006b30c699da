cmake_policy(VERSION 3.22...3.31)

# viewbridge_add_model(TARGET FILE NAME Name [EXTENTS n...])
#
# Lets TARGET, and whatever links it, include "Name.hpp": the ONNX file as a class to call inside a
# kernel. The build generates it again when the file changes. EXTENTS gives a number for each of the
# model's free extents but the rows.
function(viewbridge_add_model target file)
  cmake_parse_arguments(PARSE_ARGV 2 model "" "NAME" "EXTENTS")
  if(DEFINED model_UNPARSED_ARGUMENTS OR NOT "${model_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    list(JOIN ARGV " " given)
    message(FATAL_ERROR "viewbridge_add_model: expected a target, a file, and NAME with a name for a "
      "C++ class, got \"${given}\". Write it as viewbridge_add_model(app net.onnx NAME Emulator).")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "viewbridge_add_model: expected a target, got \"${target}\". Call "
      "add_executable or add_library first.")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  list(JOIN model_EXTENTS "," extents)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/viewbridge_models/${target}")
  set(weights "${folder}/${model_NAME}_weights.cpp")

  # The header keeps its date unless its text changes, so new weights recompile only their own file.
  add_custom_command(OUTPUT "${weights}" BYPRODUCTS "${folder}/${model_NAME}.hpp"
    COMMAND viewbridge::header "${file}" --name ${model_NAME} --output "${folder}"
      "--extents=${extents}" --depfile "${folder}/${model_NAME}.d"
    DEPENDS "${file}" viewbridge::header DEPFILE "${folder}/${model_NAME}.d"
    COMMENT "Generating ${model_NAME}.hpp" VERBATIM)
  # A target of its own, since TARGET may be from another folder.
  add_custom_target(${target}_${model_NAME}_header DEPENDS "${weights}")
  add_dependencies(${target} ${target}_${model_NAME}_header)
  set_source_files_properties("${weights}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON
    SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${weights}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # target_link_libraries would refuse a target that its owner links without keywords.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES viewbridge::kokkos)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES viewbridge::kokkos)
endfunction()

function(_viewbridge_add_header_command location)
  if(NOT TARGET viewbridge::header)
    cmake_path(NORMAL_PATH location)
    add_executable(viewbridge::header IMPORTED GLOBAL)
    set_property(TARGET viewbridge::header PROPERTY IMPORTED_LOCATION "${location}")
  endif()
endfunction()
