# Finds the interpreter that a viewbridge package is installed for, with its headers and library.
# It asks the interpreter itself: FindPython's results belong to the host, which may have its own.
# A version here is "3.14", or "3.14t" for a free-threaded build, whose ABI is another.

# Sets <prefix>_executable, _version, _package, _includes and _library. What it lacks is false.
function(_viewbridge_ask_python prefix python)
  execute_process(
    COMMAND "${python}" -c [[
import importlib.util, os, sys, sysconfig
sys.path = [folder for folder in sys.path if folder]  # the working folder may hold a checkout
value = sysconfig.get_config_var
version = "%d.%d" % sys.version_info[:2] + ("t" if value("Py_GIL_DISABLED") else "")

def first(folders, name):
    return next((f for f in folders if f and os.path.exists(os.path.join(f, name))), "")

spec = importlib.util.find_spec("viewbridge")
package = first(spec and spec.submodule_search_locations or [], "cmake/viewbridgeConfig.cmake")
name = "libpython%s.so" % value("LDVERSION")
folder = first([os.path.join(sys.base_prefix, "lib"), value("LIBDIR"), value("LIBPL")], name)
answers = [sys.executable, version, package, first([sysconfig.get_path("include")], "Python.h"),
           folder and os.path.join(folder, name)]
sys.stdout.buffer.write(os.fsencode("\nviewbridge:" + ";".join(a or "NOTFOUND" for a in answers)))
]]
    OUTPUT_VARIABLE output ERROR_QUIET)
  set(answers "")
  if(output MATCHES "\nviewbridge:([^\n]*)")  # a site's start-up files may print too
    set(answers "${CMAKE_MATCH_1}")
  endif()
  foreach(field executable version package includes library)
    list(POP_FRONT answers answer)
    set(${prefix}_${field} "${answer}" PARENT_SCOPE)
  endforeach()
endfunction()

# The interpreter of that version that imports the folder `package`, or an empty string.
function(_viewbridge_find_interpreter result package version)
  file(REAL_PATH "${package}" wanted)
  # An environment keeps its packages in <prefix>/lib/python3.x/site-packages. A folder from
  # pip install --target belongs to none.
  set(owners "")
  if(package MATCHES "^(.*)/lib(64)?/python[^/]*/(site|dist)-packages/[^/]+$")
    set(owners "${CMAKE_MATCH_1}/bin/python${version}" "${CMAKE_MATCH_1}/bin/python3")
  endif()
  # A mistake in a name that the user gave must not be hidden by a Python from PATH.
  set(guesses python${version} python3)
  if(NOT "$CACHE{Python_EXECUTABLE}" MATCHES "^$|NOTFOUND$")
    set(guesses "")
  endif()
  foreach(candidate ${Python_EXECUTABLE} ${Python3_EXECUTABLE} ${owners} ${guesses})
    _viewbridge_ask_python(candidate "${candidate}")
    if(candidate_package AND candidate_version STREQUAL version)
      file(REAL_PATH "${candidate_package}" imported)
      if(imported STREQUAL wanted)
        # Not the candidate, which may be a script that starts Python, as pyenv's are.
        set(${result} "${candidate_executable}" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
  set(${result} "" PARENT_SCOPE)
endfunction()

# Why this build cannot use the interpreter that _viewbridge_ask_python described, or "".
function(_viewbridge_check_python result prefix)
  set(python "${${prefix}_executable}")
  set(version "${${prefix}_version}")
  set(${result} "" PARENT_SCOPE)
  if(NOT ${prefix}_includes)
    set(${result} "${python} has no Python.h. Install its headers (python3-dev on Debian)."
      PARENT_SCOPE)
  endif()
  foreach(finder Python Python3)
    string(REGEX MATCH "^[0-9]+\\.[0-9]+" found "${${finder}_VERSION}")
    # Without an SOABI, nothing says whether the host's is free-threaded.
    if(found AND ("${${finder}_SOABI}" MATCHES "[0-9]t" OR
                  (NOT ${finder}_SOABI AND version MATCHES "t$")))
      string(APPEND found t)
    endif()
    if(found AND NOT found STREQUAL version)
      string(CONCAT reason "This build found Python ${found}, but viewbridge is installed for "
        "${version}, and a process holds only one. Set ${finder}_EXECUTABLE to ${python}.")
      set(${result} "${reason}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()
