#include <viewbridge/core.h>

#include "c_host.h"
#include "fields.hpp"

TEST(C, RunsAFile) {
  const double values[] = {1, 2, 3, 4, 5, 6};
  double number = 0;
  EXPECT_STREQ(number_from_c(MODELS "sum.onnx", values, 2, &number), nullptr);
  EXPECT_EQ(number, 21);
}

TEST(C, GetsAMessageForEachFailure) {
  const double values[] = {1, 2, 3};
  double number = -1;
  EXPECT_TRUE(contains(number_from_c(nullptr, values, 1, &number), "expected an ONNX file"));
  EXPECT_TRUE(contains(number_from_c(MODELS "sum.onnx", values, -1, &number), "vb_array_describe"));
  EXPECT_TRUE(contains(number_from_c(MODELS "sum.onnx", nullptr, 1, &number), "vb_array_describe"));
  EXPECT_TRUE(contains(number_from_c(MODELS "root.onnx", values, 1, &number), "got an array"));
  EXPECT_TRUE(contains(number_from_c(MODELS "root.onnx", values, 1, nullptr), "an out argument"));
  EXPECT_EQ(number, -1);
}

TEST(C, GuardsByRow) { EXPECT_EQ(guard_from_c(MODELS "root.onnx"), 0) << vb_error_message(); }

TEST(C, Shadows) { EXPECT_EQ(shadow_from_c(MODELS "root.onnx"), 0) << vb_error_message(); }

TEST(C, WritesAnArrayThatTheLastCallRead) {
  EXPECT_EQ(swapped_arrays_from_c(MODELS "root.onnx"), 0) << vb_error_message();
}

TEST(C, Derives) { EXPECT_EQ(derivatives_from_c(MODELS "root.onnx"), 0) << vb_error_message(); }

TEST(C, RefusesTheMisuseOfASite) {
  EXPECT_EQ(mistakes_from_c(MODELS "root.onnx"), 0) << vb_error_message();
}

TEST(C, RefusesMalformedCalls) {
  EXPECT_EQ(vb_model_run(nullptr, nullptr, 0, nullptr), VB_CONVERSION_ERROR);
  EXPECT_TRUE(contains(vb_error_message(), "expected a model, got null"));
  vb_model* model = nullptr;
  ASSERT_EQ(vb_model_open(MODELS "sum.onnx", &model), VB_OK);
  for (const vb_argument argument : {vb_argument{VB_ARRAY_ARGUMENT, nullptr}, {77, model}}) {
    EXPECT_EQ(vb_model_run(model, &argument, 1, nullptr), VB_CONVERSION_ERROR);
    EXPECT_TRUE(contains(vb_error_message(), "argument 1: expected a v"));
  }
  vb_model_close(model);
}

TEST(C, HasNoTableForAnotherVersion) {
  EXPECT_NE(vb_library_table(VB_ABI_VERSION), nullptr);
  EXPECT_EQ(vb_library_table(VB_ABI_VERSION - 1), nullptr);
  EXPECT_EQ(vb_library_table(VB_ABI_VERSION + 1), nullptr);
}
