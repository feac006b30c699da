# Cython's declarations of viewbridge.h, which documents them. Use `from viewbridge.capi cimport *`.

from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

cdef extern from "viewbridge/viewbridge.h":
    enum:
        VB_ANY
        VB_MAX_RANK

    enum vb_space:
        VB_HOST_SPACE
        VB_CUDA_SPACE
        VB_CUDA_UVM_SPACE
        VB_CUDA_HOST_PINNED_SPACE
        VB_HIP_SPACE
        VB_HIP_MANAGED_SPACE
        VB_HIP_HOST_PINNED_SPACE
        VB_SYCL_DEVICE_USM_SPACE
        VB_SYCL_SHARED_USM_SPACE
        VB_SYCL_HOST_USM_SPACE

    enum vb_layout:
        VB_LAYOUT_RIGHT
        VB_LAYOUT_LEFT
        VB_LAYOUT_STRIDE

    enum vb_kind:
        VB_INT
        VB_UINT
        VB_FLOAT
        VB_BFLOAT
        VB_COMPLEX
        VB_BOOL

    enum vb_argument_kind:
        VB_OBJECT_ARGUMENT
        VB_ARRAY_ARGUMENT
        VB_OUT_ARGUMENT
        VB_NAMED_ARGUMENT
        VB_LIST_ARGUMENT
        VB_DICT_ARGUMENT

    struct vb_dtype:
        uint16_t kind
        uint16_t itemsize

    struct vb_array:
        vb_dtype dtype
        int32_t space
        int32_t device
        int32_t layout
        int32_t rank
        int32_t readonly
        void* data
        PyObject* owner
        int64_t extents[8]
        int64_t strides[8]

    struct vb_argument:
        int32_t kind
        void* value

    struct vb_named:
        uint32_t size
        uint32_t length
        const char* name
        vb_argument value

    struct vb_group:
        uint32_t size
        uint32_t count
        const vb_argument* items

    int vb_import() except -1
    int vb_describe(vb_array* array, void* data, vb_dtype dtype, int32_t space, int32_t rank,
                    const int64_t* extents, const int64_t* strides) except -1
    object vb_to_python(const vb_array* array)
    int vb_from_python(vb_array* array, object source, vb_dtype dtype, int32_t space,
                       int32_t layout, int32_t rank, bint writable) except -1
    int vb_invoke(const char* name, object callable, const vb_argument* arguments, uint32_t count,
                  PyObject** result) except -1
