#include <viewbridge/core.h>

#include "c_host.h"

#define CHECK(condition) \
  if (!(condition)) return __LINE__
#define SUCCEEDS(call) CHECK((call) == VB_OK)
#define REFUSES(call, text) CHECK((call) == VB_CONVERSION_ERROR && strstr(vb_error_message(), text))

static struct vb_array two_rows(double* values) {
  const struct vb_dtype real = {VB_FLOAT, sizeof(double)};
  const int64_t extents[] = {2, 3};
  struct vb_array array;
  vb_array_describe(&array, values, real, VB_HOST_SPACE, 2, extents, NULL);
  return array;
}

static void fill_with_ones(double* values) {
  for (int at = 0; at < 6; ++at) values[at] = 1;
}

int guard_from_c(const char* root_file) {
  double x[6] = {4, 4, 4, 9, -9, 9};
  double root[6] = {0};
  struct vb_array input = two_rows(x);
  struct vb_array output = two_rows(root);
  const struct vb_argument arguments[] = {vb_in(&input), VB_NAMED("root", vb_out(&output))};
  struct vb_model* model = NULL;
  struct vb_site* site = NULL;
  bool needs_routine = false;
  SUCCEEDS(vb_model_open(root_file, &model));
  SUCCEEDS(vb_site_guard(model, &site));
  vb_model_close(model);
  SUCCEEDS(vb_site_set(site, VB_BY_ROW, NULL, 0, 0));

  SUCCEEDS(vb_site_begin(site, arguments, 2, NULL, &needs_routine));
  CHECK(needs_routine && !vb_site_needs_row(site, 0) && vb_site_needs_row(site, 1));
  fill_with_ones(root);
  SUCCEEDS(vb_site_finish(site));
  CHECK(root[2] == 2 && root[3] == 1);

  x[4] = 9;
  SUCCEEDS(vb_site_begin(site, arguments, 2, NULL, &needs_routine));
  SUCCEEDS(vb_site_finish(site));
  CHECK(!needs_routine && root[3] == 3);
  vb_site_close(site);
  return 0;
}

int shadow_from_c(const char* root_file) {
  double x[6] = {4, 4, 4, 9, 9, 9};
  double root[6] = {0};
  struct vb_array input = two_rows(x);
  struct vb_array output = two_rows(root);
  const struct vb_argument arguments[] = {vb_in(&input), vb_out(&output)};
  struct vb_model* model = NULL;
  struct vb_site* site = NULL;
  struct vb_tally* tally = NULL;
  struct vb_tally* merged = NULL;
  bool needs_routine = false;
  SUCCEEDS(vb_model_open(root_file, &model));
  SUCCEEDS(vb_site_shadow(model, &site));
  SUCCEEDS(vb_site_begin(site, arguments, 2, NULL, &needs_routine));
  CHECK(needs_routine && root[0] == 0);
  fill_with_ones(root);
  SUCCEEDS(vb_site_finish(site));

  SUCCEEDS(vb_site_tally(site, &tally));
  SUCCEEDS(vb_tally_merge(tally->packed, strlen(tally->packed), &merged));
  CHECK(merged->calls == 1 && merged->field_count == 1 && merged->fields[0].all.max_error == 2);
  vb_tally_close(merged);
  vb_tally_close(tally);
  vb_site_close(site);
  vb_model_close(model);
  return 0;
}

int swapped_arrays_from_c(const char* root_file) {
  double x[6] = {256, 256, 256, 256, 256, 256};
  double y[6] = {0};
  struct vb_array arrays[] = {two_rows(x), two_rows(y)};
  struct vb_model* model = NULL;
  SUCCEEDS(vb_model_open(root_file, &model));
  for (int from = 0; from < 2; ++from) {
    const struct vb_argument arguments[] = {vb_in(&arrays[from]), vb_out(&arrays[1 - from])};
    SUCCEEDS(vb_model_run(model, arguments, 2, NULL));
  }
  CHECK(x[5] == 4);
  vb_inout(&arrays[1]);
  CHECK(!arrays[1].readonly);
  vb_model_close(model);
  return 0;
}

int derivatives_from_c(const char* root_file) {
  double x[6] = {4, 4, 4, 16, 16, 16};
  double slope[6] = {0};
  struct vb_array input = two_rows(x);
  struct vb_array output = two_rows(slope);
  const struct vb_argument arguments[] = {vb_in(&input), vb_in(&input), vb_out(&output)};
  struct vb_model* model = NULL;
  struct vb_model* derived[2] = {NULL, NULL};
  SUCCEEDS(vb_model_open(root_file, &model));
  SUCCEEDS(vb_model_tangent(model, &derived[0]));
  SUCCEEDS(vb_model_adjoint(model, &derived[1]));
  vb_model_close(model);
  for (int which = 0; which < 2; ++which) {
    slope[0] = slope[5] = 0;
    SUCCEEDS(vb_model_run(derived[which], arguments, 3, NULL));
    CHECK(slope[0] == 1 && slope[5] == 2);
    vb_model_close(derived[which]);
  }
  return 0;
}

int mistakes_from_c(const char* root_file) {
  const struct vb_argument values[] = {VB_REAL(0.5), VB_INTEGER(3), VB_TEXT("dry")};
  struct vb_model* model = NULL;
  struct vb_site* site = NULL;
  struct vb_tally* tally = NULL;
  bool needs_routine = true;
  REFUSES(vb_site_guard(NULL, &site), "expected a model, got null");
  REFUSES(vb_site_begin(NULL, values, 3, NULL, &needs_routine), "expected a site, got null");
  CHECK(!needs_routine);
  REFUSES(vb_site_record(NULL, &site), "expected a name");

  SUCCEEDS(vb_site_record("physics", &site));
  REFUSES(vb_site_tally(site, &tally), "only records");
  SUCCEEDS(vb_site_begin(site, values, 3, NULL, &needs_routine));
  CHECK(needs_routine);
  REFUSES(vb_site_begin(site, values, 3, NULL, &needs_routine), "Call finish after each begin");
  vb_site_close(site);

  SUCCEEDS(vb_model_open(root_file, &model));
  REFUSES(vb_model_run(model, &values[2], 1, NULL), root_file);
  vb_model_close(model);
  return 0;
}
