/* Device addresses with their stream, as C passes them and as the Fortran module does. It needs no
 * CUDA toolkit. Usage: device_host MODEL, where the model takes square roots. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <viewbridge/core.h>

enum { ROWS = 1000, USED = 900, COLUMNS = 3, NOT_READY = 600 };
static const size_t bytes = sizeof(double) * ROWS * COLUMNS;

static void* driver;
static void* stream;
static double *source, *x, *y; /* on the GPU, each as Fortran's x(ROWS, COLUMNS) */
static double host[COLUMNS][ROWS];

static void require(bool holds, int line) {
  if (holds) return;
  fprintf(stderr, "line %d does not hold. %s\n", line, vb_error_message());
  exit(1);
}
#define REQUIRE(condition) require(condition, __LINE__)
#define ASK(name, parameters, ...) ((int(*) parameters)dlsym(driver, name))(__VA_ARGS__)
#define CUDA(name, parameters, ...) REQUIRE(ASK(name, parameters, __VA_ARGS__) == 0)

static void start_cuda(void) {
  void* context = NULL;
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  REQUIRE(driver != NULL);
  CUDA("cuInit", (unsigned), 0);
  CUDA("cuDevicePrimaryCtxRetain", (void**, int), &context, 0);
  CUDA("cuCtxSetCurrent", (void*), context);
  CUDA("cuStreamCreate", (void**, unsigned), &stream, 1); /* not ordered with the default one */
  CUDA("cuMemAlloc_v2", (double**, size_t), &source, bytes);
  CUDA("cuMemAlloc_v2", (double**, size_t), &x, bytes);
  CUDA("cuMemAlloc_v2", (double**, size_t), &y, bytes);
}

static void dawdle(void* unused) {
  const struct timespec pause = {0, 300000000};
  (void)unused;
  nanosleep(&pause, NULL);
}

/* Only a model that waits for the stream sees these values. `bad_row` gets a negative one. */
static void queue_late_input(int bad_row) {
  for (int k = 0; k < COLUMNS; ++k) {
    for (int i = 0; i < ROWS; ++i) host[k][i] = i == bad_row ? -1 : (i + k) * (i + k);
  }
  CUDA("cuMemcpyHtoD_v2", (void*, void*, size_t), source, host, bytes);
  CUDA("cuMemsetD8_v2", (void*, unsigned char, size_t), x, 0, bytes);
  CUDA("cuMemsetD8_v2", (void*, unsigned char, size_t), y, 0, bytes);
  CUDA("cuCtxSynchronize", (void), );
  CUDA("cuLaunchHostFunc", (void*, void (*)(void*), void*), stream, dawdle, NULL);
  CUDA("cuMemcpyDtoDAsync_v2", (void*, void*, size_t, void*), x, source, bytes, stream);
}

static bool is_stream_busy(void) { return ASK("cuStreamQuery", (void*), stream) == NOT_READY; }

static void require_roots(int bad_row) {
  CUDA("cuMemcpyDtoHAsync_v2", (void*, void*, size_t, void*), host, y, bytes, stream);
  CUDA("cuStreamSynchronize", (void*), stream);
  for (int k = 0; k < COLUMNS; ++k) {
    for (int i = 0; i < ROWS; ++i) REQUIRE(host[k][i] == (i < USED && i != bad_row ? i + k : 0));
  }
}

static struct vb_array section_of(const double* data) {
  const int64_t extents[] = {USED, COLUMNS};
  const int64_t strides[] = {1, ROWS};
  const struct vb_dtype real = {VB_FLOAT, sizeof(double)};
  struct vb_array array;
  REQUIRE(vb_array_describe(&array, data, real, VB_CUDA_SPACE, 2, extents, strides) == VB_OK);
  return array;
}

static void as_c_does(const char* name) {
  struct vb_array input = section_of(x);
  struct vb_array output = section_of(y);
  const struct vb_argument arguments[] = {vb_in(&input), vb_out(&output)};
  struct vb_model* model = NULL;
  struct vb_site* site = NULL;
  bool needs_routine = false;
  REQUIRE(vb_model_open(name, &model) == VB_OK);
  for (int call = 1; call <= 3; ++call) {
    queue_late_input(-1);
    REQUIRE(vb_model_run_on(model, stream, arguments, 2, NULL) == VB_OK);
    REQUIRE(call < 3 || is_stream_busy()); /* the first two compile kernels and check the data */
    require_roots(-1);
  }

  REQUIRE(vb_site_guard(model, &site) == VB_OK);
  REQUIRE(vb_site_set(site, VB_BY_ROW, NULL, 0, 0) == VB_OK);
  queue_late_input(7);
  REQUIRE(vb_site_begin(site, arguments, 2, stream, &needs_routine) == VB_OK);
  REQUIRE(needs_routine && vb_site_needs_row(site, 7) && !vb_site_needs_row(site, 8));
  CUDA("cuMemsetD8Async", (void*, unsigned char, size_t, void*), y, 0, bytes, stream);
  REQUIRE(vb_site_finish(site) == VB_OK);
  require_roots(7);
  vb_site_close(site);
  vb_model_close(model);
}

/* What vb_in(x(:USED, :)) gives inside `host_data use_device(x)`. It names no memory space. */
static struct vb_detail_argument fortran_section(int32_t form, double* data) {
  const struct vb_detail_argument argument = {
      .form = form,
      .dtype = {VB_FLOAT, sizeof(double)},
      .rank = 2,
      .extents = {USED, COLUMNS},
      .addresses = {(char*)data, (char*)(data + 1), (char*)(data + ROWS)}};
  return argument;
}

static void as_fortran_does(const char* name) {
  const struct vb_detail_argument input = fortran_section(VB_DETAIL_IN, x);
  const struct vb_detail_argument output = fortran_section(VB_DETAIL_OUT, y);
  const struct vb_detail_argument* const arguments[] = {&input, &output};
  const intptr_t handle = (intptr_t)stream;
  struct vb_detail_handle model = {0};
  REQUIRE(vb_fortran_open(&model, name) == VB_OK);
  queue_late_input(-1);
  REQUIRE(vb_fortran_run(&model, arguments, 2, &handle, NULL) == VB_OK);
  require_roots(-1);

  queue_late_input(-1);
  REQUIRE(vb_fortran_run(&model, arguments, 2, NULL, NULL) == VB_OK);
  REQUIRE(!is_stream_busy());
  require_roots(-1);
  vb_fortran_close(&model);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  start_cuda();
  as_c_does(argv[1]);
  as_fortran_does(argv[1]);
  puts("all roots are right");
  return 0;
}
