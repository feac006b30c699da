#ifndef C_HOST_H
#define C_HOST_H

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a model and gives it rows of three, from C99. Null, or the message of an error. */
const char* number_from_c(const char* name, const double* values, int rows, double* number);

#ifdef __cplusplus
}
#endif

#endif
