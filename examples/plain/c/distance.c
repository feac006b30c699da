/* Runs an ONNX file from C. Usage: distance distance.onnx */
#include <stdio.h>
#include <viewbridge/core.h>

int main(int argc, char** argv) {
  const double points[2][2] = {{3, -4}, {-1, 0.5}};
  double distances[2] = {0, 0};

  const struct vb_dtype real = {VB_FLOAT, sizeof(double)};
  const int64_t extents[] = {2, 2};
  struct vb_array input;
  struct vb_array output;
  const struct vb_argument arguments[] = {{VB_ARRAY_ARGUMENT, &input}, {VB_OUT_ARGUMENT, &output}};
  struct vb_model* model = NULL;

  if (vb_model_open(argc > 1 ? argv[1] : "distance.onnx", &model) != VB_OK ||
      vb_array_describe(&input, points, real, VB_HOST_SPACE, 2, extents, NULL) != VB_OK ||
      vb_array_describe(&output, distances, real, VB_HOST_SPACE, 1, extents, NULL) != VB_OK ||
      vb_model_run(model, arguments, 2, NULL) != VB_OK) {
    fprintf(stderr, "%s\n", vb_error_message());
    vb_model_close(model);
    return 1;
  }
  vb_model_close(model);
  printf("the distances are %g and %g\n", distances[0], distances[1]);
  return distances[0] == 7 && distances[1] == 1.5 ? 0 : 1;
}
