/* How the headers reach the Python package, with no library to link. The caller holds the GIL, and
 * every status but VB_OK leaves a Python exception set. */
#ifndef VIEWBRIDGE_PYTHON_TABLE_H
#define VIEWBRIDGE_PYTHON_TABLE_H

#include <Python.h>
#include <viewbridge/abi.h>

#define VB_API_CAPSULE "viewbridge._core._C_API"

struct vb_api {
  uint32_t version; /* it stays first, so that any header can tell a mismatch */
  uint32_t zero;    /* where a header that accepts newer versions looks for one */
  const struct vb_library* library;
  const int* open_gil_scopes; /* the package's own, which are the calls of a vb_model */

  /* Makes a viewbridge.View, which takes its own references to whatever keeps the memory. */
  int32_t (*to_python)(struct vb_array* array, PyObject** view);
  /* Gives a new reference, whose release waits for queued kernels: in `array->keeper` to a Kokkos,
   * and in `array->owner` to C. */
  int32_t (*from_python)(const char* context, PyObject* object,
                         const struct vb_requirement* requirement, struct vb_array* array);
  int32_t (*is_array)(PyObject* object);
  int32_t (*wait)(const struct vb_runtime* runtime, const struct vb_instance* instance,
                  PyObject* object);
  /* Orders whatever can read `space` after the work that Kokkos has queued. */
  int32_t (*publish)(const struct vb_runtime* runtime, int32_t space);

  int32_t (*call)(PyObject* callable, const struct vb_call* call);
  int32_t (*needs_host_arrays)(PyObject* callable);
  /* Whether it has graph=True, so that its model may run without the GIL. */
  int32_t (*replays_graphs)(PyObject* callable);
  /* Tells a recording of a callable as the host takes it, so that all ranks number it alike. */
  int32_t (*announce)(PyObject* callable, const char* name);
  int32_t (*make_model)(PyObject* callable, const char* name, struct vb_model** model);

  /* For C, which has no vb::Gil to keep the host's state, and no exceptions. */
  int32_t (*call_from_c)(PyObject* callable, const struct vb_call* call, PyObject** result);
  int32_t (*from_python_to_c)(const char* context, PyObject* object,
                              const struct vb_requirement* requirement, struct vb_array* array);
  /* Raises the library's latest error in Python. */
  void (*raise_error)(void);
};

#endif /* VIEWBRIDGE_PYTHON_TABLE_H */
