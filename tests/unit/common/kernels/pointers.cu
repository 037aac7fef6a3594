// Kernels that get to constants through data. The names give the expected answers, as in
// constant_use.cu. This is a module of its own, since its pointers make printf doubtful.

__constant__ float weights[8];
__device__ float ordinary[8];
__device__ const float* to_weights = weights + 2;
__device__ const float** to_pointer = &to_weights;
__device__ const float* to_ordinary = ordinary;

__device__ __noinline__ float weight(int i) {
  return weights[i];
}

__device__ float (*function)(int) = weight;

struct Shape {
  __device__ virtual float area() const { return weights[1]; }
};

extern "C" {

__global__ void plain_pointer_to_global(float* out) {
  *out = *to_ordinary;
}

__global__ void reads_through_pointer(float* out) {
  *out = *to_weights;
}

__global__ void reads_through_two_pointers(float* out) {
  *out = **to_pointer;
}

__global__ void reads_through_function_table(float* out) {
  *out = function(1);
}

__global__ void reads_through_function_argument(float* out, float (*callee)(int)) {
  *out = callee(1);
}

__global__ void reads_through_virtual_call(float* out, const Shape* shape) {
  *out = shape->area();
}

}  // extern "C"
