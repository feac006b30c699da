/* Opens and runs models from C. Any thread may call these functions. */
#ifndef VIEWBRIDGE_C_MODEL_H
#define VIEWBRIDGE_C_MODEL_H

#include <viewbridge/abi.h>
#include <viewbridge/c/symbols.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C */

/** The text of this thread's latest failure, which lasts until its next. */
static inline const char* vb_error_message(void) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  return library != NULL ? library->error()->text : VB_REBUILD_MESSAGE;
}

static inline const char* vb_detail_built_python(void) {
#ifdef VIEWBRIDGE_PYTHON_EXECUTABLE
  return VIEWBRIDGE_PYTHON_EXECUTABLE;
#else
  return NULL;
#endif
}

/** Opens an ONNX file, or the Python function "module:function". On failure `*model` is null. */
static inline int vb_model_open(const char* name, struct vb_model** model) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  *model = NULL;
  return library != NULL ? library->open(name, vb_detail_built_python(), model) : VB_OTHER_ERROR;
}

static inline int vb_detail_derive(struct vb_model* model, int32_t derivative,
                                   struct vb_model** derived) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  *derived = NULL;
  return library != NULL ? library->derive(model, derivative, derived) : VB_OTHER_ERROR;
}

/** Opens the tangent of an ONNX model. It takes the inputs and then a tangent for each real input,
 * and gives the tangent of each real output. Close the two models in any order. */
static inline int vb_model_tangent(struct vb_model* model, struct vb_model** tangent) {
  return vb_detail_derive(model, VB_TANGENT, tangent);
}

/** Opens the adjoint of an ONNX model. It takes the inputs and then a weight for each real output,
 * and gives the gradient of each real input. Close the two models in any order. */
static inline int vb_model_adjoint(struct vb_model* model, struct vb_model** adjoint) {
  return vb_detail_derive(model, VB_ADJOINT, adjoint);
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

/** As `vb_model_run`, on a CUDA stream: the model's work waits for that stream alone, and the
 * function may return before that work ends. With a null `stream`, the call is ordered against the
 * whole device. */
static inline int vb_model_run_on(struct vb_model* model, void* stream,
                                  const struct vb_argument* arguments, uint32_t count,
                                  double* number) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  struct vb_detail_number taker = {
      {{VB_SCALAR_ARGUMENT, {VB_FLOAT, sizeof(double)}, NULL}, &vb_detail_take_number}, NULL};
  const struct vb_call call = {count, arguments, model != NULL ? model->name : "",
                               NULL,  NULL,      number != NULL ? &taker.result : NULL};
  taker.value = number;
  if (library == NULL) return VB_OTHER_ERROR;
  return stream != NULL ? vb_detail_run_on(model, &call, stream) : library->run(model, &call);
}

/** Calls the model, and puts its result in `number`. If that is null, what the model returns fills
 * the `vb_out` arguments. */
static inline int vb_model_run(struct vb_model* model, const struct vb_argument* arguments,
                               uint32_t count, double* number) {
  return vb_model_run_on(model, NULL, arguments, count, number);
}

/** Releases the model, which may be null. */
static inline void vb_model_close(struct vb_model* model) {
  if (model != NULL) vb_release(&model->keeper);
}

/** Gives the calls that are recorded from now on the host's step number and model time. Pass -1 for
 * no step, and NaN for no time. */
static inline void vb_set_step(int64_t step, double time) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  if (library != NULL) library->set_step(step, time);
}

/* NOLINTEND(modernize-use-nullptr) */

#endif /* VIEWBRIDGE_C_MODEL_H */
