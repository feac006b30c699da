#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cstddef>
#include <string>

namespace viewbridge::core {

struct DTypeInfo {
  vb_dtype dtype;
  const char* name;           // NumPy's
  const char* buffer_format;  // null where the buffer protocol has none
};

inline constexpr std::array<DTypeInfo, 15> dtypes{{
    {{VB_FLOAT, 8}, "float64", "d"},
    {{VB_FLOAT, 4}, "float32", "f"},
    {{VB_FLOAT, 2}, "float16", "e"},
    {{VB_BFLOAT, 2}, "bfloat16", nullptr},
    {{VB_INT, 4}, "int32", "i"},
    {{VB_INT, 8}, "int64", sizeof(long) == 8 ? "l" : "q"},
    {{VB_INT, 2}, "int16", "h"},
    {{VB_INT, 1}, "int8", "b"},
    {{VB_UINT, 4}, "uint32", "I"},
    {{VB_UINT, 8}, "uint64", sizeof(long) == 8 ? "L" : "Q"},
    {{VB_UINT, 2}, "uint16", "H"},
    {{VB_UINT, 1}, "uint8", "B"},
    {{VB_BOOL, 1}, "bool", "?"},
    {{VB_COMPLEX, 16}, "complex128", "Zd"},
    {{VB_COMPLEX, 8}, "complex64", "Zf"},
}};

constexpr bool same_dtype(vb_dtype a, vb_dtype b) {
  return a.kind == b.kind && a.itemsize == b.itemsize;
}

/// The position in `dtypes`, or `dtypes.size()` for a type that is not there.
constexpr std::size_t index_of(vb_dtype dtype) {
  std::size_t index = 0;
  while (index < dtypes.size() && !same_dtype(dtypes[index].dtype, dtype)) ++index;
  return index;
}

constexpr bool is_supported(vb_dtype dtype) { return index_of(dtype) < dtypes.size(); }

constexpr const DTypeInfo& info(vb_dtype dtype) { return dtypes.at(index_of(dtype)); }

inline std::string unsupported_dtype_text(const std::string& found) {
  return "expected bool, an integer, float16, bfloat16, float32, float64, complex64 or complex128, "
         "got " +
         found + ". Cast the array.";
}

}  // namespace viewbridge::core
