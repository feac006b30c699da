// The memory layout of DLPack 1.x.
#pragma once

#include <cstdint>

namespace viewbridge::python::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint32_t minor_version = 0;

inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

inline constexpr std::int32_t cpu = 1;
inline constexpr std::int32_t cuda = 2;
inline constexpr std::int32_t cuda_host = 3;
inline constexpr std::int32_t rocm = 10;
inline constexpr std::int32_t rocm_host = 11;
inline constexpr std::int32_t cuda_managed = 13;
inline constexpr std::int32_t one_api = 14;

struct Device {
  std::int32_t type;
  std::int32_t id;
};

struct Tensor {
  void* data;
  Device device;
  std::int32_t rank;
  std::uint8_t kind;
  std::uint8_t bits;
  std::uint16_t lanes;
  const std::int64_t* extents;
  const std::int64_t* strides;  // in elements; null means row-major
  std::uint64_t byte_offset;
};

struct Legacy {
  static constexpr const char* capsule_name = "dltensor";
  static constexpr const char* used_capsule_name = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Legacy*);
};

struct Versioned {
  static constexpr const char* capsule_name = "dltensor_versioned";
  static constexpr const char* used_capsule_name = "used_dltensor_versioned";

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

/// A library's C functions, from DLPack 1.2 on. Each returns 0, or sets a Python exception.
struct ExchangeApi {
  static constexpr const char* capsule_name = "dlpack_exchange_api";

  using SetError = void (*)(void* context, const char* kind, const char* message);

  std::uint32_t major;
  std::uint32_t minor;
  void* older;
  int (*allocate)(Tensor* prototype, Versioned** result, void* context, SetError fail);
  int (*export_object)(void* object, Versioned** result);
  int (*make_object)(Versioned* tensor, void** result);
  int (*describe_object)(void* object, Tensor* result);  // may be null
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

}  // namespace viewbridge::python::dlpack
