/* The entries of `vb_api` that run a user's Python, for C. The package wraps each in the care for
 * the host's state that C++ has from `viewbridge::Gil`. Like the structs of abi.h, it only grows.
 */
#ifndef VIEWBRIDGE_DETAIL_C_ENTRIES_H
#define VIEWBRIDGE_DETAIL_C_ENTRIES_H

#include <viewbridge/abi.h>

static const char* const vb_detail_c_capsule = "viewbridge._core._C_ENTRIES";

struct vb_detail_c_entries {
  uint32_t size;
  int32_t (*call)(const struct vb_call* call, PyObject** result);
  int32_t (*from_python)(const char* context, PyObject* object,
                         const struct vb_requirement* requirement, struct vb_array* array);
};

#endif /* VIEWBRIDGE_DETAIL_C_ENTRIES_H */
