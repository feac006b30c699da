# Defines the two targets, over the folder `headers` and the interpreter that
# _viewbridge_ask_python described. Any further arguments go to add_library.
function(_viewbridge_add_targets headers prefix)
  # Debian's Trilinos 13 names an include folder that does not hold Kokkos's headers.
  if(TARGET trilinos_kokkoscore AND Kokkos_INCLUDE_DIRS)
    set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
  endif()

  add_library(viewbridge::viewbridge INTERFACE IMPORTED ${ARGN})
  target_include_directories(viewbridge::viewbridge INTERFACE "${headers}" "${${prefix}_includes}")
  target_compile_features(viewbridge::viewbridge INTERFACE cxx_std_17)
  target_link_libraries(viewbridge::viewbridge INTERFACE Kokkos::kokkos ${CMAKE_DL_LIBS})
  # On both targets: whichever library of a program makes the first Session starts Python.
  set_property(TARGET viewbridge::viewbridge PROPERTY INTERFACE_COMPILE_DEFINITIONS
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
