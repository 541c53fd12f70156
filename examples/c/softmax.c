/* Prints the softmax of each row of a small matrix. */
#include <stdio.h>
#include <stdlib.h>
#include <wgk/wgk_c.h>

static void check(wgk_status status) {
  if (status == WGK_OK) return;
  fprintf(stderr, "error: %s\n", wgk_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  const int64_t shape[] = {2, 2};
  float values[] = {0, 0, 1, 3};
  wgk_device* gpu;
  wgk_kernel* softmax;
  wgk_tensor *x, *y;
  wgk_outputs* outputs;

  check(wgk_device_open(NULL, &gpu));
  check(wgk_kernel_open(gpu, "Softmax", NULL, &softmax));
  check(wgk_tensor_upload(gpu, WGK_FLOAT32, shape, 2, values, sizeof values, &x));
  const wgk_input inputs[] = {{"x", x}};
  check(wgk_kernel_run(softmax, inputs, 1, "{\"attrs\": {\"axis\": 1}}", &outputs));
  check(wgk_outputs_get(outputs, "y", &y));
  check(wgk_tensor_read(y, values, sizeof values));
  printf("%.2f %.2f\n%.2f %.2f\n", values[0], values[1], values[2], values[3]);

  wgk_tensor_release(y);
  wgk_outputs_release(outputs);
  wgk_tensor_release(x);
  wgk_kernel_release(softmax);
  wgk_device_release(gpu);
  return EXIT_SUCCESS;
}
