/* The C interface, for code that reaches Python through its C API or Cython. It needs no Kokkos.
 *
 * The caller holds the GIL. A function that fails returns -1 or null, with a Python exception set.
 */
#ifndef VIEWBRIDGE_VIEWBRIDGE_H
#define VIEWBRIDGE_VIEWBRIDGE_H

#include <viewbridge/process/floating_point.h>
#include <viewbridge/python/table.h>

#include <string.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C */

/* Until the package is there to do it, this keeps the thread's floating-point state and its CPUs.
 * NumPy's BLAS may load an OpenMP runtime, which OMP_PROC_BIND tells to bind the thread. */
static inline const struct vb_api* vb_detail_import(void) {
  struct vb_detail_float_state host;
  vb_detail_save_floats(&host);
  if (vb_detail_has_traps(&host)) vb_detail_mask_traps(&host);
  vb_detail_keep_denormals(&host);
  PyObject* os = PyImport_ImportModule("posix");
  PyObject* cpus = os != NULL ? PyObject_CallMethod(os, "sched_getaffinity", "i", 0) : NULL;
  const void* found = cpus != NULL ? PyCapsule_Import(VB_API_CAPSULE, 0) : NULL;
  if (found != NULL) {
    Py_XDECREF(PyObject_CallMethod(os, "sched_setaffinity", "iO", 0, cpus));
    PyErr_Clear();
  }
  Py_XDECREF(cpus);
  Py_XDECREF(os);
  vb_detail_restore_floats(&host);
  return (const struct vb_api*)found;
}

static inline const struct vb_api* vb_detail_api(void) {
  static const struct vb_api* table = NULL;
  if (table != NULL) return table;
  const struct vb_api* found = vb_detail_import();
  if (found != NULL && found->version != VB_ABI_VERSION) {
    PyErr_SetString(PyExc_ImportError, VB_REBUILD_MESSAGE);
    return NULL;
  }
  table = found;
  return table;
}

/** Imports the package. Every other function implies this. */
static inline int vb_import(void) { return vb_detail_api() != NULL ? 0 : -1; }

/** Checks a description of memory, and fills `array` with it. Strides count elements, and null
 * means row-major. The array is writable and borrowed, until the caller sets `readonly` or `owner`.
 */
static inline int vb_describe(struct vb_array* array, void* data, struct vb_dtype dtype,
                              int32_t space, int32_t rank, const int64_t* extents,
                              const int64_t* strides) {
  const struct vb_api* api = vb_detail_api();
  if (api == NULL) return -1;
  array->runtime = NULL;
  array->readonly = 0;
  if (api->library->describe("vb_describe", data, dtype, space, rank, extents, strides, array) ==
      VB_OK) {
    return 0;
  }
  api->raise_error();
  return -1;
}

/** A new reference to a viewbridge.View of the same memory. */
static inline PyObject* vb_to_python(const struct vb_array* array) {
  const struct vb_api* api = vb_detail_api();
  struct vb_array copy = *array;
  PyObject* view = NULL;
  if (api != NULL) api->to_python(&copy, &view);
  return view;
}

/** Describes the memory of any array that has this type, space, layout and rank. Each of the last
 * three may be VB_ANY. The caller releases `array->owner` when it has done with the memory. */
static inline int vb_from_python(struct vb_array* array, PyObject* object, struct vb_dtype dtype,
                                 int32_t space, int32_t layout, int32_t rank, bool writable) {
  const struct vb_api* api = vb_detail_api();
  if (api == NULL) return -1;
  struct vb_requirement wanted;
  memset(&wanted, 0, sizeof wanted);
  wanted.dtype = dtype;
  wanted.space = space;
  wanted.layout = layout != VB_ANY ? layout : VB_LAYOUT_STRIDE;
  wanted.min_rank = rank != VB_ANY ? rank : 0;
  wanted.max_rank = rank != VB_ANY ? rank : VB_MAX_RANK;
  wanted.writable = writable;
  wanted.alignment = dtype.kind == VB_COMPLEX ? dtype.itemsize / 2U : dtype.itemsize;
  for (int axis = 0; axis < VB_MAX_RANK; ++axis) wanted.extents[axis] = VB_ANY;
  return api->from_python_to_c("vb_from_python", object, &wanted, array) == VB_OK ? 0 : -1;
}

/** Calls a function as viewbridge::Function does, and gives a new reference in `result`. If that is
 * null, what the function returns fills the VB_OUT_ARGUMENT arrays. `name` is for messages. */
static inline int vb_invoke(const char* name, PyObject* callable,
                            const struct vb_argument* arguments, uint32_t count,
                            PyObject** result) {
  if (callable == NULL) {
    /* This is usually the result of a failed lookup, whose error says more. */
    if (PyErr_Occurred() == NULL) PyErr_SetString(PyExc_TypeError, "vb_invoke: a null callable.");
    return -1;
  }
  const struct vb_api* api = vb_detail_api();
  if (api == NULL) return -1;
  const struct vb_call call = {count, arguments, name != NULL ? name : "vb_invoke",
                               NULL,  NULL,      NULL};
  return api->call_from_c(callable, &call, result) == VB_OK ? 0 : -1;
}

/* NOLINTEND(modernize-use-nullptr) */

#endif /* VIEWBRIDGE_VIEWBRIDGE_H */
