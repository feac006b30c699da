/* The arguments of a call from C. */
#ifndef VIEWBRIDGE_C_ARGUMENTS_H
#define VIEWBRIDGE_C_ARGUMENTS_H

#include <string.h>
#include <viewbridge/abi.h>

/* NOLINTBEGIN(modernize-use-nullptr): this is C */

/** Checks a description of memory, and fills `array` with it. Strides count elements, and null
 * means row-major. `space` is a vb_space, such as VB_CUDA_SPACE for an address on the GPU. The
 * array is writable, and `vb_in`, `vb_out` and `vb_inout` each set its `readonly`. */
static inline int vb_array_describe(struct vb_array* array, const void* data, struct vb_dtype dtype,
                                    int32_t space, int32_t rank, const int64_t* extents,
                                    const int64_t* strides) {
  const struct vb_library* library = vb_library_table(VB_ABI_VERSION);
  if (library == NULL) return VB_OTHER_ERROR;
  array->runtime = NULL;
  array->readonly = 0;
  return library->describe("vb_array_describe", data, dtype, space, rank, extents, strides, array);
}

/** Passes an array that the model only reads, and makes `array` read-only. The next two make it
 * writable again, so lists of arguments that you keep need a description each. */
static inline struct vb_argument vb_in(struct vb_array* array) {
  const struct vb_argument argument = {VB_ARRAY_ARGUMENT, array};
  array->readonly = 1;
  return argument;
}

/** Passes an array that the model writes whole, or fills with what it returns. */
static inline struct vb_argument vb_out(struct vb_array* array) {
  const struct vb_argument argument = {VB_OUT_ARGUMENT, array};
  array->readonly = 0;
  return argument;
}

/** Passes an array that the model updates in place. */
static inline struct vb_argument vb_inout(struct vb_array* array) {
  const struct vb_argument argument = {VB_ARRAY_ARGUMENT, array};
  array->readonly = 0;
  return argument;
}

#ifndef __cplusplus

static inline struct vb_argument vb_detail_text(struct vb_text* text) {
  const struct vb_argument argument = {text->data != NULL ? VB_TEXT_ARGUMENT : VB_NONE_ARGUMENT,
                                       text};
  text->length = text->data != NULL ? strlen(text->data) : 0;
  return argument;
}

static inline struct vb_argument vb_detail_named(struct vb_named* named) {
  const struct vb_argument argument = {VB_NAMED_ARGUMENT, named};
  named->length = (uint32_t)strlen(named->name);
  return argument;
}

/** Passes a real number. Like the macros below, it gives an argument that lasts until the end of
 * the enclosing block. */
#define VB_REAL(value)                      \
  ((struct vb_argument){VB_SCALAR_ARGUMENT, \
                        &(struct vb_scalar){{VB_FLOAT, sizeof(double)}, 0, (value), 0}})

/** Passes an integer. */
#define VB_INTEGER(value)                   \
  ((struct vb_argument){VB_SCALAR_ARGUMENT, \
                        &(struct vb_scalar){{VB_INT, sizeof(int64_t)}, (value), 0, 0}})

/** Passes a string in UTF-8, or None for a null pointer. */
#define VB_TEXT(value) vb_detail_text(&(struct vb_text){(value), 0})

/** Passes an argument by name. Named arguments come last. */
#define VB_NAMED(name, argument) vb_detail_named(&(struct vb_named){0, 0, (name), (argument)})

#endif

/* NOLINTEND(modernize-use-nullptr) */

#endif /* VIEWBRIDGE_C_ARGUMENTS_H */
