# Makes a virtual environment in the build folder, which sees the packages of the interpreter `base`
# and never changes them. `result` is its interpreter, and `target` installs this tree as `package`.
# pip does that build, so that the host's flags, such as -ffast-math, stay out of it.
function(_viewbridge_add_own_environment target result package base)
  set(environment "${CMAKE_CURRENT_BINARY_DIR}/environment")
  set(python "${environment}/bin/python3")
  if(NOT EXISTS "${python}" OR NOT base STREQUAL "${_viewbridge_environment_base}")
    unset(_viewbridge_environment_base CACHE)
    execute_process(
      COMMAND "${base}" -c [[
import importlib.util, pathlib, site, sys, venv
folder = pathlib.Path(sys.argv[1])
venv.create(folder, clear=True, symlinks=True, with_pip=importlib.util.find_spec("pip") is None)
seen = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
lines = ["import site; site.addsitedir(%a)\n" % packages for packages in seen]
(next(folder.glob("lib/python*/site-packages")) / "base.pth").write_text("".join(lines))
]] "${environment}"
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "viewbridge: ${base} could not make a virtual environment with pip. "
        "Install that support (python3-venv on Debian), or install viewbridge for it.")
    endif()
    set(_viewbridge_environment_base "${base}" CACHE INTERNAL "")
  endif()

  # With the build's requirements at hand, pip needs no network and rebuilds only what changed.
  execute_process(COMMAND "${python}" -c [[
import importlib.metadata, sys
for name, oldest in ("scikit-build-core", (0, 11)), ("nanobind", (3, 0)), ("numpy", (1, 26)):
    if tuple(map(int, importlib.metadata.version(name).split(".")[:2])) < oldest:
        sys.exit(1)
]] RESULT_VARIABLE lacks_requirements ERROR_QUIET)
  set(options "")
  if(NOT lacks_requirements)
    set(options --no-build-isolation "--config-settings=build-dir=${environment}/build")
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS cmake/* include/* src/* python/*.py)
  file(GLOB packages "${environment}/lib/python*/site-packages")
  set(${package} "${packages}/viewbridge" PARENT_SCOPE)
  add_custom_command(OUTPUT "${environment}/installed"
    BYPRODUCTS "${packages}/viewbridge/libviewbridge.so" "${packages}/viewbridge/bin/viewbridge-header"
    COMMAND "${python}" -m pip install --quiet ${options} "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${environment}/installed"
    DEPENDS ${sources} CMakeLists.txt pyproject.toml
    COMMENT "Building viewbridge's Python package" VERBATIM)
  add_custom_target(${target} DEPENDS "${environment}/installed")
  set(${result} "${python}" PARENT_SCOPE)
endfunction()
