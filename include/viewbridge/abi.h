/* The C ABI between the headers, which a host compiles against its own Kokkos, and the wheel.
 *
 * Structs begin with their size and only grow at the end, and enumerators keep their values, so
 * old headers work with a newer wheel. No exception crosses any of these function pointers.
 */
#ifndef VIEWBRIDGE_ABI_H
#define VIEWBRIDGE_ABI_H

#include <Python.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VB_ABI_VERSION 4
#define VB_API_CAPSULE "viewbridge._core._C_API"
#define VB_MAX_RANK 8
#define VB_ANY (-1)

enum vb_space {
  VB_HOST_SPACE = 0,
  VB_CUDA_SPACE = 1,
  VB_CUDA_UVM_SPACE = 2,
  VB_CUDA_HOST_PINNED_SPACE = 3,
  VB_HIP_SPACE = 4,
  VB_HIP_MANAGED_SPACE = 5,
  VB_HIP_HOST_PINNED_SPACE = 6,
  VB_SYCL_DEVICE_USM_SPACE = 7,
  VB_SYCL_SHARED_USM_SPACE = 8,
  VB_SYCL_HOST_USM_SPACE = 9
};

enum vb_layout { VB_LAYOUT_RIGHT = 0, VB_LAYOUT_LEFT = 1, VB_LAYOUT_STRIDE = 2 };

/* The values are DLPack's type codes. */
enum vb_kind { VB_INT = 0, VB_UINT = 1, VB_FLOAT = 2, VB_BFLOAT = 4, VB_COMPLEX = 5, VB_BOOL = 6 };

/* Every status but VB_OK leaves a Python exception set. */
enum vb_status { VB_OK = 0, VB_PYTHON_ERROR = 1, VB_CONVERSION_ERROR = 2 };

/* What `vb_argument.value` points to. */
enum vb_argument_kind {
  VB_OBJECT_ARGUMENT = 0, /* a borrowed PyObject */
  VB_ARRAY_ARGUMENT = 1,  /* a vb_array */
  VB_OUT_ARGUMENT = 2,    /* a vb_array that a returned array may fill */
  VB_NAMED_ARGUMENT = 3,  /* a vb_named; these come last in a call */
  VB_LIST_ARGUMENT = 4,   /* a vb_group */
  VB_DICT_ARGUMENT = 5    /* a vb_group of named arguments */
};

struct vb_dtype {
  uint16_t kind;
  uint16_t itemsize;
};

struct vb_runtime;
struct vb_call;

/* A type-erased View. Entries of `extents` and `strides` past `rank` are not read. */
struct vb_array {
  uint32_t size;
  struct vb_dtype dtype;
  int32_t space;
  int32_t device; /* VB_ANY from the headers: the core finds it */
  int32_t layout;
  int32_t rank;
  int32_t readonly;
  void* data;
  const struct vb_runtime* runtime; /* the Kokkos that works on the memory, or null */
  void* allocation;                 /* counted by `runtime`, or null */
  PyObject* owner;                  /* keeps the memory alive, or null */
  int64_t extents[VB_MAX_RANK];
  int64_t strides[VB_MAX_RANK]; /* in elements */
};

/* A copy between float and double, with the last axis fastest. */
struct vb_cast {
  struct vb_array destination;
  struct vb_array source;
  int32_t only_changes;  /* leaves an element as it is if it would convert to its source */
  const void* reference; /* null, or laid out as `destination`: skips the values that it holds */
  int32_t* overflow;     /* null, or pinned memory that a finite value turned infinite sets to 1 */
};

/* One copy of Kokkos. Functions that return `const char*` give null, or the text of an error. */
struct vb_runtime {
  uint32_t size;
  int32_t default_space; /* the memory space of the default execution space */
  int32_t asynchronous;  /* whether any kernel can outlast its launch */
  int32_t (*is_initialized)(void);
  int32_t (*device)(void);
  void (*retain)(void* allocation);
  void (*release)(void* allocation);
  PyObject* (*label)(void* allocation);
  const char* (*fence)(void);

  const char* const* back_ends; /* execution spaces by name, the default first; ends with null */
  int32_t openmp_version;       /* VB_ANY without that back end */
  int32_t (*is_finalized)(void);
  const char* (*initialize)(int32_t argc, char** argv);
  const char* (*finalize)(void);

  /* A bit for each vb_space but the host's. Where there is none, the functions below are null. */
  uint32_t gpu_spaces;
  const char* (*allocate)(int32_t space, const char* label, size_t bytes, void** data);
  const char* (*deallocate)(int32_t space, void* data);
  const char* (*copy_bytes)(void* to, const void* from, size_t bytes);
  const char* (*queue_copy)(const struct vb_array* destination, const struct vb_array* source);

  /* Kokkos's own function, so tables with the same pointer here stand for the same Kokkos. */
  bool (*has_tool)(void);
  /* The first `count` slots of Kokkos Tools' table. */
  void (*get_callbacks)(void (**slots)(void), size_t count);
  void (*set_callbacks)(void (*const* slots)(void), size_t count);

  void (*unused[2])(void);
  /* Since version 4, and null without `gpu_spaces`. No cast writes what another uses. */
  const char* (*queue_casts)(const struct vb_cast* casts, size_t count);
};

/* An execution space instance, valid during one call. */
struct vb_instance {
  uint32_t size;
  int32_t device;    /* VB_ANY for an instance that runs on the host */
  void* cuda_stream; /* null on other back ends */
  const void* handle;
  const char* (*fence)(const void* handle); /* null where kernels end before their launch does */
};

/* What a View type asks of an array. */
struct vb_requirement {
  uint32_t size;
  struct vb_dtype dtype;
  int32_t space;
  int32_t layout;
  int32_t min_rank;
  int32_t max_rank;
  int32_t writable;
  uint32_t alignment;
  const struct vb_runtime* runtime; /* null from C, where `space` may be VB_ANY */
  const struct vb_call* call;       /* the call that returned the array, or null */
  int64_t extents[VB_MAX_RANK];     /* VB_ANY where the extent is dynamic */
};

/* Passed in arrays, so this struct alone never grows. */
struct vb_argument {
  int32_t kind;
  void* value;
};

struct vb_named {
  uint32_t size;
  uint32_t length; /* of `name`, in bytes of UTF-8 */
  const char* name;
  struct vb_argument value;
};

struct vb_group {
  uint32_t size;
  uint32_t count;
  const struct vb_argument* items;
};

struct vb_call {
  uint32_t size;
  uint32_t argument_count;
  const struct vb_argument* arguments;
  const char* name; /* for messages */
  PyObject* callable;
  const struct vb_runtime* runtime;   /* null from C */
  const struct vb_instance* instance; /* null: every instance */
  int32_t keeps_result;               /* since version 4: whether it stays a Python object */
};

/* How far one field is from its reference. */
struct vb_difference {
  uint32_t size;
  const char* name;
  int64_t count;
  int64_t outside; /* elements past the tolerance, or that differ at all where there is none */
  double max_error;
  double squared_error; /* summed over the elements */
  double squared_value; /* of the reference */
};

/* The core's table, found in the capsule VB_API_CAPSULE. The caller holds the GIL. */
struct vb_api {
  uint32_t size;
  uint32_t version;
  /* Remembers a Kokkos for the life of the process, and initializes it if Python has asked. */
  int32_t (*attach)(const struct vb_runtime* runtime);
  /* Makes a viewbridge.View, which takes its own references to the allocation and the owner. */
  int32_t (*to_python)(struct vb_array* array, PyObject** view);
  /* On success `array->owner` is a new reference, whose release waits for queued kernels. Where
   * the memory is the runtime's own, `array->allocation` is set, and may be held in its place. */
  int32_t (*from_python)(const char* context, PyObject* object,
                         const struct vb_requirement* requirement, struct vb_array* array);
  int32_t (*is_array)(PyObject* object);
  /* With a null `result`, what the function returns fills the VB_OUT_ARGUMENT arrays. */
  int32_t (*call)(const struct vb_call* call, PyObject** result);
  int32_t (*wait)(const struct vb_runtime* runtime, const struct vb_instance* instance,
                  PyObject* object);
  /* Orders whatever can read `space` after the work that Kokkos has queued. */
  int32_t (*publish)(const struct vb_runtime* runtime, int32_t space);

  /* Since version 2. */
  /* Checks foreign memory and fills `array`, whose `runtime` and `readonly` the caller has set. */
  int32_t (*describe)(const char* context, const void* data, struct vb_dtype dtype, int32_t space,
                      int32_t rank, const int64_t* extents, const int64_t* strides,
                      struct vb_array* array);
  /* Whether `callable` takes the arrays of a library that cannot read a GPU's memory. */
  int32_t (*needs_host_arrays)(PyObject* callable);

  /* Since version 3. Each pair goes around a routine that the host runs itself. `pending` is a new
   * reference, the second `call` describes the same arguments anew, and `result` may be null. */
  /* Leaves `pending` null for a call that is not recorded. `error` is null unless it failed. */
  int32_t (*record_before)(const struct vb_call* call, PyObject** pending);
  int32_t (*record_after)(PyObject* pending, const struct vb_call* call, PyObject* result,
                          const char* error);
  /* The first makes the call on copies, and the second reports each field that it could write. */
  int32_t (*shadow_before)(const struct vb_call* call, int32_t wants_result, PyObject** pending);
  int32_t (*shadow_after)(PyObject* pending, const struct vb_call* call, PyObject* result,
                          void (*report)(void* context, const struct vb_difference* field),
                          void* context);
  /* These go around `call`. The first saves the writable arrays. The second restores them if the
   * call `failed`, and otherwise refuses any NaN or infinity that it gave. */
  int32_t (*guard_before)(const struct vb_call* call, PyObject** pending);
  int32_t (*guard_after)(PyObject* pending, PyObject* result, int32_t failed);

  /* Since version 4. These go around a callback, which may use the arrays of the calls under way.
   * `pending` is a new reference, or null if there is nothing to do afterwards. */
  int32_t (*callback_before)(PyObject** pending);
  int32_t (*callback_after)(PyObject* pending);
};

#ifdef __cplusplus
}
#endif

#endif /* VIEWBRIDGE_ABI_H */
