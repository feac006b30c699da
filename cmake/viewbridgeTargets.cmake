# In each function, any further arguments go to add_library.
include("${CMAKE_CURRENT_LIST_DIR}/viewbridgeFortran.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/viewbridgeModels.cmake")

function(_viewbridge_add_core headers library)
  add_library(viewbridge::core SHARED IMPORTED ${ARGN})
  set_target_properties(viewbridge::core PROPERTIES IMPORTED_LOCATION "${library}"
    IMPORTED_SONAME libviewbridge.so INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(viewbridge::core INTERFACE cxx_std_17)
  endif()
  target_link_libraries(viewbridge::core INTERFACE ${CMAKE_DL_LIBS})
endfunction()

# A host with no Kokkos hears of that only if it links a target that needs one.
macro(_viewbridge_find_kokkos)
  if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET Kokkos::kokkos)
    find_package(Kokkos QUIET)
  endif()
endmacro()

function(_viewbridge_add_kokkos)
  # Debian's Trilinos 13 names an include folder that does not hold Kokkos's headers.
  if(TARGET trilinos_kokkoscore AND Kokkos_INCLUDE_DIRS)
    set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
  endif()
  add_library(viewbridge::kokkos INTERFACE IMPORTED ${ARGN})
  target_link_libraries(viewbridge::kokkos INTERFACE viewbridge::core Kokkos::kokkos)
endfunction()

# `prefix` is the interpreter that _viewbridge_ask_python described.
function(_viewbridge_add_python headers prefix)
  add_library(viewbridge::viewbridge INTERFACE IMPORTED ${ARGN})
  target_include_directories(viewbridge::viewbridge INTERFACE "${headers}" "${${prefix}_includes}")
  target_compile_features(viewbridge::viewbridge INTERFACE cxx_std_17)
  target_link_libraries(viewbridge::viewbridge INTERFACE Kokkos::kokkos ${CMAKE_DL_LIBS})
  # On every target: whichever library of a program first needs Python starts it.
  set_property(TARGET viewbridge::viewbridge viewbridge::core PROPERTY INTERFACE_COMPILE_DEFINITIONS
    "VIEWBRIDGE_PYTHON_EXECUTABLE=\"${${prefix}_executable}\"")

  add_library(viewbridge::embed INTERFACE IMPORTED ${ARGN})
  if(${prefix}_library)
    target_link_libraries(viewbridge::embed INTERFACE viewbridge::viewbridge "${${prefix}_library}")
  else()
    # Modules do not need the library, so fail only if this target is used: CMake shows this name.
    message(STATUS "viewbridge: ${${prefix}_executable} has no shared libpython. To embed it, "
      "install python3-dev or conda's libpython, or use a Python built with --enable-shared.")
    target_link_libraries(viewbridge::embed
      INTERFACE viewbridge::embed_needs_a_python_with_a_shared_libpython)
  endif()
endfunction()
