# Finds what the Python package is built with, and sets python_version.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module NumPy)
if(Python_FOUND AND NOT nanobind_ROOT)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(Python_FOUND)
  find_package(nanobind CONFIG QUIET HINTS "${nanobind_folder}")
endif()
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "viewbridge: expected Python 3.10 or later with its headers, NumPy and "
    "nanobind. Name such a Python in Python_EXECUTABLE, or pass -DVIEWBRIDGE_ENABLE_PYTHON=OFF.")
endif()

set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
if(Python_SOABI MATCHES "[0-9]t" OR SKBUILD_SOABI MATCHES "[0-9]t")
  string(APPEND python_version t)
endif()
