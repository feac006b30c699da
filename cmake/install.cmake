# With Python, everything goes in the package's folder, so that there is one copy of the library.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries ${CMAKE_INSTALL_LIBDIR})
set(commands ${CMAKE_INSTALL_BINDIR})
set(headers ${CMAKE_INSTALL_INCLUDEDIR})
set(fortran ${CMAKE_INSTALL_DATADIR}/viewbridge/fortran)
set(config ${libraries}/cmake/viewbridge)
set(pkgconfig ${libraries}/pkgconfig)

if(VIEWBRIDGE_ENABLE_PYTHON)
  if(SKBUILD)
    set(packages .)
    set(commands viewbridge/bin)
    set(pkgconfig viewbridge/pkgconfig)
  else()
    set(packages lib/python${python_version}/site-packages)
    install(DIRECTORY python/viewbridge DESTINATION ${packages} PATTERN __pycache__ EXCLUDE)
    # find_package looks in the prefix, and not in its packages.
    file(RELATIVE_PATH to_package /${config} /${packages}/viewbridge)
    foreach(name viewbridgeConfig viewbridgeConfigVersion)
      file(CONFIGURE OUTPUT forward/${name}.cmake @ONLY
        CONTENT "include(\"\${CMAKE_CURRENT_LIST_DIR}/@to_package@/cmake/@name@.cmake\")\n")
      install(FILES ${PROJECT_BINARY_DIR}/forward/${name}.cmake DESTINATION ${config})
    endforeach()
  endif()
  set(libraries ${packages}/viewbridge)
  set(headers ${libraries}/include)
  set(fortran ${libraries}/fortran)
  set(config ${libraries}/cmake)
  install(TARGETS _core viewbridge_tool_library LIBRARY DESTINATION ${libraries})
  install(FILES python/kokkos.py DESTINATION ${packages})
  install(FILES cmake/viewbridgePython.cmake DESTINATION ${config})
endif()

# Relative paths let the installed tree move.
foreach(from config pkgconfig commands)
  foreach(to libraries headers fortran commands)
    cmake_path(ABSOLUTE_PATH ${from} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE OUTPUT_VARIABLE start)
    cmake_path(ABSOLUTE_PATH ${to} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE OUTPUT_VARIABLE end)
    file(RELATIVE_PATH ${from}_to_${to} "${start}" "${end}")
  endforeach()
endforeach()
configure_file(cmake/viewbridgeConfig.cmake.in viewbridgeConfig.cmake @ONLY)
configure_file(cmake/viewbridge.pc.in viewbridge.pc @ONLY)
write_basic_package_version_file(viewbridgeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS viewbridge LIBRARY DESTINATION ${libraries})
set_property(TARGET viewbridge-header APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${commands_to_libraries}")
install(TARGETS viewbridge-header RUNTIME DESTINATION ${commands})
install(DIRECTORY include/viewbridge DESTINATION ${headers})
install(DIRECTORY fortran/ DESTINATION ${fortran})
install(FILES ${PROJECT_BINARY_DIR}/viewbridge.pc DESTINATION ${pkgconfig})
install(
  FILES cmake/viewbridgeTargets.cmake cmake/viewbridgeFortran.cmake cmake/viewbridgeModels.cmake
        ${PROJECT_BINARY_DIR}/viewbridgeConfig.cmake
        ${PROJECT_BINARY_DIR}/viewbridgeConfigVersion.cmake
  DESTINATION ${config})
