#include "c_host.h"

#include <viewbridge/core.h>

const char* number_from_c(const char* name, const double* values, int rows, double* number) {
  const struct vb_dtype real = {VB_FLOAT, sizeof(double)};
  const int64_t extents[] = {rows, 3};
  struct vb_array array;
  const struct vb_argument argument = {VB_ARRAY_ARGUMENT, &array};
  struct vb_model* model = NULL;
  int status = vb_model_open(name, &model);
  if (status == VB_OK) {
    status = vb_array_describe(&array, values, real, VB_HOST_SPACE, 2, extents, NULL);
  }
  if (status == VB_OK) status = vb_model_run(model, &argument, 1, number);
  vb_model_close(model);
  return status == VB_OK ? NULL : vb_error_message();
}
