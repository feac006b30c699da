# Finds the interpreter that a viewbridge package is installed for, with its headers and library.
# It asks the interpreter itself: FindPython's results belong to the host, which may have its own.

function(_viewbridge_find_interpreter result package version)
  # An environment keeps its packages in <prefix>/lib/python3.x/site-packages.
  get_filename_component(prefix "${package}/../../../.." ABSOLUTE)
  find_program(on_path "python${version}" NO_CACHE)
  find_program(default_on_path python3 NO_CACHE)
  foreach(candidate "${prefix}/bin/python${version}" "${prefix}/bin/python3" "${Python_EXECUTABLE}"
                    "${Python3_EXECUTABLE}" "${on_path}" "${default_on_path}")
    if(NOT EXISTS "${candidate}")
      continue()
    endif()
    execute_process(
      COMMAND "${candidate}" -c [[
import importlib.util, os, sys
found = importlib.util.find_spec("viewbridge").submodule_search_locations
right = "%d.%d" % sys.version_info[:2] == sys.argv[2]
sys.exit(not (right and any(os.path.samefile(folder, sys.argv[1]) for folder in found)))
]] "${package}" ${version}
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(${result} "${candidate}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} "" PARENT_SCOPE)
endfunction()

function(_viewbridge_find_python package version)
  _viewbridge_find_interpreter(python "${package}" ${version})
  if(NOT python)
    set(viewbridge_NOT_FOUND_MESSAGE
      "No Python ${version} imports ${package}. Name the one that does in Python_EXECUTABLE."
      PARENT_SCOPE)
    return()
  endif()
  foreach(host_version "${Python_VERSION}" "${Python3_VERSION}")
    if(host_version AND NOT "${host_version}." MATCHES "^${version}\\.")
      string(CONCAT reason "This build found Python ${host_version}, but viewbridge is installed "
        "for ${version}, and a process holds only one. Set Python_EXECUTABLE to ${python}.")
      set(viewbridge_NOT_FOUND_MESSAGE "${reason}" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  execute_process(
    COMMAND "${python}" -c [[
import os, sys, sysconfig
value = sysconfig.get_config_var
folders = [os.path.join(sys.base_prefix, "lib"), value("LIBDIR"), value("LIBPL")]
libraries = [os.path.join(f, "libpython%s.so" % value("LDVERSION")) for f in folders if f]
library = next(filter(os.path.exists, libraries), "NOTFOUND")
print(library, sysconfig.get_path("include"), sep=";", end="")
]]
    OUTPUT_VARIABLE paths)
  list(POP_FRONT paths library)
  if(NOT EXISTS "${paths}/Python.h")
    set(viewbridge_NOT_FOUND_MESSAGE
      "${python} has no Python.h. Install its headers (python3-dev on Debian)." PARENT_SCOPE)
    return()
  endif()
  set(viewbridge_PYTHON_EXECUTABLE "${python}" PARENT_SCOPE)
  set(_viewbridge_python_includes "${paths}" PARENT_SCOPE)
  set(_viewbridge_python_library "${library}" PARENT_SCOPE)
endfunction()
