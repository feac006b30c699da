/* Models for C programs. It needs libviewbridge, and neither Python nor Kokkos.
 *
 * A function that fails gives a vb_status other than VB_OK, and vb_error_message says why.
 */
#ifndef VIEWBRIDGE_CORE_H
#define VIEWBRIDGE_CORE_H

#include <viewbridge/abi.h>
#include <viewbridge/c/arguments.h>
#include <viewbridge/c/model.h>
#include <viewbridge/c/site.h>

#endif /* VIEWBRIDGE_CORE_H */
