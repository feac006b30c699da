/* Models for C programs. It needs libviewbridge, and neither Python nor Kokkos.
 *
 * A function that fails gives a vb_status other than VB_OK, and vb_error_message says why.
 */
#ifndef VIEWBRIDGE_CORE_H
#define VIEWBRIDGE_CORE_H

#include <viewbridge/abi.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C */

/* Of this thread's latest failure. */
static inline const char* vb_error_message(void) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  return library != NULL ? library->error()->text : VB_REBUILD_MESSAGE;
}

/* Checks a description of memory, and fills `array` with it. Strides count elements, and null means
 * row-major. The array is writable, until the caller sets `readonly`. */
static inline int vb_array_describe(struct vb_array* array, const void* data, struct vb_dtype dtype,
                                    int32_t space, int32_t rank, const int64_t* extents,
                                    const int64_t* strides) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  if (library == NULL) return VB_OTHER_ERROR;
  array->runtime = NULL;
  array->readonly = 0;
  return library->describe("vb_array_describe", data, dtype, space, rank, extents, strides, array);
}

/* `name` is an ONNX file, or "module:function". */
static inline int vb_model_open(const char* name, struct vb_model** model) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
#ifdef VIEWBRIDGE_PYTHON_EXECUTABLE
  const char* python = VIEWBRIDGE_PYTHON_EXECUTABLE;
#else
  const char* python = NULL;
#endif
  *model = NULL;
  return library != NULL ? library->open(name, python, model) : VB_OTHER_ERROR;
}

struct vb_detail_number {
  struct vb_result result;
  double* value;
};

static inline int32_t vb_detail_take_number(struct vb_result* result,
                                            const struct vb_argument* value) {
  struct vb_scalar scalar;
  const int32_t status = vb_library_table(VB_ABI_VERSION)->convert(value, &result->wanted, &scalar);
  if (status == VB_OK) *((struct vb_detail_number*)result)->value = scalar.real;
  return status;
}

/* With a null `number`, what the model returns fills the VB_OUT_ARGUMENT arrays. */
static inline int vb_model_run(struct vb_model* model, const struct vb_argument* arguments,
                               uint32_t count, double* number) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  struct vb_detail_number taker = {
      {{VB_SCALAR_ARGUMENT, {VB_FLOAT, sizeof(double)}, NULL}, &vb_detail_take_number}, NULL};
  const struct vb_call call = {count, arguments, model != NULL ? model->name : "",
                               NULL,  NULL,      number != NULL ? &taker.result : NULL};
  taker.value = number;
  return library != NULL ? library->run(model, &call) : VB_OTHER_ERROR;
}

/* `model` may be null. */
static inline void vb_model_close(struct vb_model* model) {
  if (model != NULL) vb_release(&model->keeper);
}

/* NOLINTEND(modernize-use-nullptr) */

#endif /* VIEWBRIDGE_CORE_H */
