/* The released C ABI, on a 64-bit machine. Add a line for each addition, and never change one. */
#include <viewbridge/viewbridge.h>

#define KEPT(condition) _Static_assert(condition, #condition)
#define HAS_TYPE(expression, ...) __builtin_types_compatible_p(__typeof__(expression), __VA_ARGS__)
#define FUNCTION(name, ...) _Static_assert(HAS_TYPE(name, __VA_ARGS__), #name)
#define FIELD(owner, name, offset, ...)                                                            \
  _Static_assert(                                                                                  \
      offsetof(struct owner, name) == (offset) && HAS_TYPE(((struct owner*)0)->name, __VA_ARGS__), \
      #owner "." #name)

KEPT(VB_ABI_VERSION >= 3);
KEPT(VB_MAX_RANK == 8);
KEPT(VB_ANY == -1);
KEPT(sizeof(struct vb_dtype) == 4);
KEPT(sizeof(struct vb_argument) == 16);

KEPT(VB_HOST_SPACE == 0);
KEPT(VB_CUDA_SPACE == 1);
KEPT(VB_CUDA_UVM_SPACE == 2);
KEPT(VB_CUDA_HOST_PINNED_SPACE == 3);
KEPT(VB_HIP_SPACE == 4);
KEPT(VB_HIP_MANAGED_SPACE == 5);
KEPT(VB_HIP_HOST_PINNED_SPACE == 6);
KEPT(VB_SYCL_DEVICE_USM_SPACE == 7);
KEPT(VB_SYCL_SHARED_USM_SPACE == 8);
KEPT(VB_SYCL_HOST_USM_SPACE == 9);

KEPT(VB_LAYOUT_RIGHT == 0);
KEPT(VB_LAYOUT_LEFT == 1);
KEPT(VB_LAYOUT_STRIDE == 2);

KEPT(VB_INT == 0);
KEPT(VB_UINT == 1);
KEPT(VB_FLOAT == 2);
KEPT(VB_BFLOAT == 4);
KEPT(VB_COMPLEX == 5);
KEPT(VB_BOOL == 6);

KEPT(VB_OK == 0);
KEPT(VB_PYTHON_ERROR == 1);
KEPT(VB_CONVERSION_ERROR == 2);

KEPT(VB_OBJECT_ARGUMENT == 0);
KEPT(VB_ARRAY_ARGUMENT == 1);
KEPT(VB_OUT_ARGUMENT == 2);
KEPT(VB_NAMED_ARGUMENT == 3);
KEPT(VB_LIST_ARGUMENT == 4);
KEPT(VB_DICT_ARGUMENT == 5);

FIELD(vb_dtype, kind, 0, uint16_t);
FIELD(vb_dtype, itemsize, 2, uint16_t);

FIELD(vb_array, size, 0, uint32_t);
FIELD(vb_array, dtype, 4, struct vb_dtype);
FIELD(vb_array, space, 8, int32_t);
FIELD(vb_array, device, 12, int32_t);
FIELD(vb_array, layout, 16, int32_t);
FIELD(vb_array, rank, 20, int32_t);
FIELD(vb_array, readonly, 24, int32_t);
FIELD(vb_array, data, 32, void*);
FIELD(vb_array, runtime, 40, const struct vb_runtime*);
FIELD(vb_array, allocation, 48, void*);
FIELD(vb_array, owner, 56, PyObject*);
FIELD(vb_array, extents, 64, int64_t[8]);
FIELD(vb_array, strides, 128, int64_t[8]);

FIELD(vb_runtime, size, 0, uint32_t);
FIELD(vb_runtime, default_space, 4, int32_t);
FIELD(vb_runtime, asynchronous, 8, int32_t);
FIELD(vb_runtime, is_initialized, 16, int32_t (*)(void));
FIELD(vb_runtime, device, 24, int32_t (*)(void));
FIELD(vb_runtime, retain, 32, void (*)(void*));
FIELD(vb_runtime, release, 40, void (*)(void*));
FIELD(vb_runtime, label, 48, PyObject* (*)(void*));
FIELD(vb_runtime, fence, 56, const char* (*)(void));
FIELD(vb_runtime, back_ends, 64, const char* const*);
FIELD(vb_runtime, openmp_version, 72, int32_t);
FIELD(vb_runtime, is_finalized, 80, int32_t (*)(void));
FIELD(vb_runtime, initialize, 88, const char* (*)(int32_t, char**));
FIELD(vb_runtime, finalize, 96, const char* (*)(void));
FIELD(vb_runtime, gpu_spaces, 104, uint32_t);
FIELD(vb_runtime, allocate, 112, const char* (*)(int32_t, const char*, size_t, void**));
FIELD(vb_runtime, deallocate, 120, const char* (*)(int32_t, void*));
FIELD(vb_runtime, copy_bytes, 128, const char* (*)(void*, const void*, size_t));
FIELD(vb_runtime, queue_copy, 136, const char* (*)(const struct vb_array*, const struct vb_array*));
FIELD(vb_runtime, has_tool, 144, bool (*)(void));
FIELD(vb_runtime, get_callbacks, 152, void (*)(void (**)(void), size_t));
FIELD(vb_runtime, set_callbacks, 160, void (*)(void (*const*)(void), size_t));
FIELD(vb_runtime, queue_casts, 184, const char* (*)(const struct vb_cast*, size_t));

FIELD(vb_instance, size, 0, uint32_t);
FIELD(vb_instance, device, 4, int32_t);
FIELD(vb_instance, cuda_stream, 8, void*);
FIELD(vb_instance, handle, 16, const void*);
FIELD(vb_instance, fence, 24, const char* (*)(const void*));

FIELD(vb_requirement, size, 0, uint32_t);
FIELD(vb_requirement, dtype, 4, struct vb_dtype);
FIELD(vb_requirement, space, 8, int32_t);
FIELD(vb_requirement, layout, 12, int32_t);
FIELD(vb_requirement, min_rank, 16, int32_t);
FIELD(vb_requirement, max_rank, 20, int32_t);
FIELD(vb_requirement, writable, 24, int32_t);
FIELD(vb_requirement, alignment, 28, uint32_t);
FIELD(vb_requirement, runtime, 32, const struct vb_runtime*);
FIELD(vb_requirement, call, 40, const struct vb_call*);
FIELD(vb_requirement, extents, 48, int64_t[8]);

FIELD(vb_argument, kind, 0, int32_t);
FIELD(vb_argument, value, 8, void*);

FIELD(vb_named, size, 0, uint32_t);
FIELD(vb_named, length, 4, uint32_t);
FIELD(vb_named, name, 8, const char*);
FIELD(vb_named, value, 16, struct vb_argument);

FIELD(vb_group, size, 0, uint32_t);
FIELD(vb_group, count, 4, uint32_t);
FIELD(vb_group, items, 8, const struct vb_argument*);

FIELD(vb_call, size, 0, uint32_t);
FIELD(vb_call, argument_count, 4, uint32_t);
FIELD(vb_call, arguments, 8, const struct vb_argument*);
FIELD(vb_call, name, 16, const char*);
FIELD(vb_call, callable, 24, PyObject*);
FIELD(vb_call, runtime, 32, const struct vb_runtime*);
FIELD(vb_call, instance, 40, const struct vb_instance*);

FIELD(vb_difference, size, 0, uint32_t);
FIELD(vb_difference, name, 8, const char*);
FIELD(vb_difference, count, 16, int64_t);
FIELD(vb_difference, outside, 24, int64_t);
FIELD(vb_difference, max_error, 32, double);
FIELD(vb_difference, squared_error, 40, double);
FIELD(vb_difference, squared_value, 48, double);

FIELD(vb_api, size, 0, uint32_t);
FIELD(vb_api, version, 4, uint32_t);
FIELD(vb_api, attach, 8, int32_t (*)(const struct vb_runtime*));
FIELD(vb_api, to_python, 16, int32_t (*)(struct vb_array*, PyObject**));
FIELD(vb_api, from_python, 24,
      int32_t (*)(const char*, PyObject*, const struct vb_requirement*, struct vb_array*));
FIELD(vb_api, is_array, 32, int32_t (*)(PyObject*));
FIELD(vb_api, call, 40, int32_t (*)(const struct vb_call*, PyObject**));
FIELD(vb_api, wait, 48,
      int32_t (*)(const struct vb_runtime*, const struct vb_instance*, PyObject*));
FIELD(vb_api, publish, 56, int32_t (*)(const struct vb_runtime*, int32_t));
FIELD(vb_api, describe, 64,
      int32_t (*)(const char*, const void*, struct vb_dtype, int32_t, int32_t, const int64_t*,
                  const int64_t*, struct vb_array*));
FIELD(vb_api, needs_host_arrays, 72, int32_t (*)(PyObject*));
FIELD(vb_api, record_before, 80, int32_t (*)(const struct vb_call*, PyObject**));
FIELD(vb_api, record_after, 88,
      int32_t (*)(PyObject*, const struct vb_call*, PyObject*, const char*));
FIELD(vb_api, shadow_before, 96, int32_t (*)(const struct vb_call*, int32_t, PyObject**));
FIELD(vb_api, shadow_after, 104,
      int32_t (*)(PyObject*, const struct vb_call*, PyObject*,
                  void (*)(void*, const struct vb_difference*), void*));
FIELD(vb_api, guard_before, 112, int32_t (*)(const struct vb_call*, PyObject**));
FIELD(vb_api, guard_after, 120, int32_t (*)(PyObject*, PyObject*, int32_t));

FUNCTION(vb_import, int(void));
FUNCTION(vb_describe, int(struct vb_array*, void*, struct vb_dtype, int32_t, int32_t,
                          const int64_t*, const int64_t*));
FUNCTION(vb_to_python, PyObject*(const struct vb_array*));
FUNCTION(vb_from_python,
         int(struct vb_array*, PyObject*, struct vb_dtype, int32_t, int32_t, int32_t, bool));
FUNCTION(vb_invoke, int(const char*, PyObject*, const struct vb_argument*, uint32_t, PyObject**));
