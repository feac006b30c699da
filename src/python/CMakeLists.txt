nanobind_add_module(_core NB_DOMAIN viewbridge NB_SUPPRESS_WARNINGS NOMINSIZE)
add_layer(python INTO _core USES library linalg tools)
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(_core PRIVATE VIEWBRIDGE_VERSION="${PROJECT_VERSION}")
add_unit(_core bindings 1 linalg/*.cpp network/bindings.cpp recording/*.cpp sycl/*.cpp)
add_unit(_core calls 3 frameworks/*.cpp function/*.cpp host/*.cpp recording/gather.cpp)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(_core PRIVATE -fno-plt)
set_property(SOURCE numpy_api.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS
  VIEWBRIDGE_BUILD_TYPE="$<CONFIG>" VIEWBRIDGE_COMPILER="${CMAKE_CXX_COMPILER}"
  VIEWBRIDGE_COMPILER_ID="${CMAKE_CXX_COMPILER_ID}"
  VIEWBRIDGE_COMPILER_VERSION="${CMAKE_CXX_COMPILER_VERSION}")

link_layers(_core linalg)
target_link_libraries(_core PRIVATE viewbridge viewbridge_tool_library)
if(Python_VERSION VERSION_LESS 3.14)  # see host/parking.cpp
  target_link_options(_core PRIVATE LINKER:--wrap=__gxx_personality_v0)
endif()
set_property(TARGET _core PROPERTY INSTALL_RPATH "$ORIGIN")
