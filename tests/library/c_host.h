#ifndef C_HOST_H
#define C_HOST_H

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a model and gives it rows of three, from C99. Null, or the message of an error. */
const char* number_from_c(const char* name, const double* values, int rows, double* number);

/* Each of these uses root.onnx. 0, or the line of a check that failed. */
int guard_from_c(const char* root_file);
int shadow_from_c(const char* root_file);
int swapped_arrays_from_c(const char* root_file);
int derivatives_from_c(const char* root_file);
int mistakes_from_c(const char* root_file);

#ifdef __cplusplus
}
#endif

#endif
