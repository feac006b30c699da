# Module files differ between compilers, so the host's own compiler builds the module from `sources`.
# Any further arguments go to add_library.
function(_viewbridge_add_fortran sources)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET viewbridge::fortran)
    return()
  endif()
  if(NOT TARGET viewbridge_fortran)
    set(modules "${CMAKE_CURRENT_BINARY_DIR}/viewbridge_modules")
    file(MAKE_DIRECTORY "${modules}")  # an imported target may name no missing folder
    add_library(viewbridge_fortran STATIC EXCLUDE_FROM_ALL "${sources}/viewbridge.f90")
    set_target_properties(viewbridge_fortran PROPERTIES
      Fortran_MODULE_DIRECTORY "${modules}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
    target_include_directories(viewbridge_fortran PRIVATE "${sources}" INTERFACE "${modules}")
    # Threads call it, which -fcheck=all would take for recursion. The warning is a false one, which
    # gfortran gives for each string of a bind(C) procedure.
    target_compile_options(viewbridge_fortran PRIVATE
      "$<$<Fortran_COMPILER_ID:GNU>:-frecursive;-Wno-uninitialized;-fno-semantic-interposition>")
  endif()
  # Imported, so that a host can export its own targets that link it. The library asks for C++17,
  # which a project without C++ must not hear of.
  add_library(viewbridge::fortran INTERFACE IMPORTED ${ARGN})
  target_link_libraries(viewbridge::fortran INTERFACE viewbridge_fortran $<LINK_ONLY:viewbridge::core>)
endfunction()
