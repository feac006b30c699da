/* The library's functions behind those of core.h and of the Fortran module. They are private, and
 * part of the ABI: a change here changes VB_ABI_VERSION, and fortran/viewbridge_library.inc. */
#ifndef VIEWBRIDGE_C_SYMBOLS_H
#define VIEWBRIDGE_C_SYMBOLS_H

#include <viewbridge/abi.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- For C ---- */

/** A place where a program calls one of its own routines, to record, shadow or guard it. */
struct vb_site;

int32_t vb_detail_run_on(struct vb_model* model, const struct vb_call* call, void* stream);
int32_t vb_detail_open_recorded(const char* name, const char* python, struct vb_site** site);
int32_t vb_detail_open_trial(struct vb_model* model, int32_t kind, struct vb_site** site);
int32_t vb_detail_trial_of(struct vb_site* site, struct vb_keeper** borrowed);
int32_t vb_detail_begin(struct vb_site* site, const struct vb_argument* arguments, uint32_t count,
                        void* stream, bool* needs_routine);
bool vb_detail_needs_row(struct vb_site* site, int64_t row);
int32_t vb_detail_finish(struct vb_site* site);

/* ---- For Fortran ---- */

/* Unlikely values, by which an argument that was never set is told. */
enum vb_detail_form {
  VB_DETAIL_IN = 0x76620001,
  VB_DETAIL_OUT,
  VB_DETAIL_INOUT,
  VB_DETAIL_NUMBER,
  VB_DETAIL_TEXT,          /* after the name, up to the end of the struct */
  VB_DETAIL_BORROWED_TEXT, /* at the first address */
  VB_DETAIL_COMMUNICATOR,
  VB_DETAIL_UNALLOCATED
};

/* What vb_in and its like return. It points to nothing of its own, since Fortran copies it freely,
 * and only the members that its form needs are set. Past 256 bytes, those copies are much slower.
 */
struct vb_detail_argument {
  int32_t form;
  struct vb_dtype dtype;
  int32_t rank; /* -1 if gfortran needs `first` and `last`, and -2 if they do not fit */
  int32_t is_transposed;
  int32_t name_length; /* these two may be more than was stored */
  int32_t text_length;
  char name[96];
  int64_t extents[VB_MAX_RANK];     /* the first also holds an integer, or the bits of a double */
  char* addresses[VB_MAX_RANK + 1]; /* of the first element, and of the next along each axis */
};

/* A vb_model or a vb_site of Fortran's. src/library/fortran/handles.hpp explains it. */
struct vb_detail_handle {
  void* slot;
  int64_t serial;
  const char* source;
  int64_t source_stamp;
  int64_t derivatives;
};

void vb_fortran_assign(struct vb_detail_handle* to, const struct vb_detail_handle* from);
void vb_fortran_close(struct vb_detail_handle* handle);
const char* vb_fortran_error(void);
void vb_fortran_set_step(int64_t step, const double* time);

int32_t vb_fortran_open(struct vb_detail_handle* model, const char* name);
int32_t vb_fortran_derive(const struct vb_detail_handle* model, int32_t derivative,
                          struct vb_detail_handle* derived);
/* In the next two, null arguments are skipped, and `stream` and `result` may be null. */
int32_t vb_fortran_run(const struct vb_detail_handle* model,
                       const struct vb_detail_argument* const* arguments, int32_t count,
                       const intptr_t* stream, double* result);
int32_t vb_fortran_begin(const struct vb_detail_handle* site,
                         const struct vb_detail_argument* const* arguments, int32_t count,
                         const intptr_t* stream, bool* needs_routine);
bool vb_fortran_needs_row(const struct vb_detail_handle* site, int64_t row);
int32_t vb_fortran_finish(const struct vb_detail_handle* site);

int32_t vb_fortran_open_recorded(struct vb_detail_handle* site, const char* name);
int32_t vb_fortran_open_trial(struct vb_detail_handle* site, const struct vb_detail_handle* model,
                              int32_t kind);
int32_t vb_fortran_set(const struct vb_detail_handle* site, int32_t setting, const char* name,
                       double first, double second);
int32_t vb_fortran_read(const struct vb_detail_handle* site, struct vb_tally** tally);
int32_t vb_fortran_merge(const char* packed, size_t length, struct vb_tally** tally);
int32_t vb_fortran_save(const char* packed, size_t length, const char* path);
void vb_fortran_release(struct vb_tally* tally);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* VIEWBRIDGE_C_SYMBOLS_H */
