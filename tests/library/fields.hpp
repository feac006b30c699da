// Arrays for the tests, and routines on them.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <viewbridge/core.hpp>

namespace vb = viewbridge;

using Values = std::vector<double>;

/// Doubles, in rows of three unless `extents` say otherwise.
struct Field {
  explicit Field(const Values& given) : Field(given, {given.size() / 3, 3}) {}
  Field(Values given, const vb::detail::Axes& extents)
      : values(std::move(given)),
        view(values.data(), vb::dtype_code<double>, extents, {}, VB_HOST_SPACE) {}
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  Values values;
  vb::AnyView view;
};

inline double* data_of(const vb::AnyView& view) {
  return static_cast<double*>(view.description().data);
}

inline std::int64_t size_of(const vb::AnyView& view) {
  return view.description().extents[0] * view.description().extents[1];
}

/// As root.onnx, but 0 where that gives NaN.
inline void safe_root(const vb::AnyView& x, const vb::AnyView& root) {
  for (std::int64_t at = 0; at < size_of(x); ++at) {
    data_of(root)[at] = std::sqrt(std::fmax(data_of(x)[at], 0));
  }
}

/// As root.onnx.
inline void plain_root(const vb::AnyView& x, const vb::AnyView& root) {
  for (std::int64_t at = 0; at < size_of(x); ++at) data_of(root)[at] = std::sqrt(data_of(x)[at]);
}

/// As sum.onnx.
inline double sum_of(const vb::AnyView& x) {
  double sum = 0;
  for (std::int64_t at = 0; at < size_of(x); ++at) sum += data_of(x)[at];
  return sum;
}

/// The same model in each kind that needs no Python.
inline std::vector<vb::Model> root_models() {
  return {vb::Model("root", plain_root), vb::Model(MODELS "root.onnx")};
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected: " << part << "\n      in: " << text;
}

template <class Error = vb::ConversionError, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_REFUSAL(statement, part) EXPECT_TRUE(contains(error_of([&] { statement; }), part))
