// Programs that make or meet a NaN. Each scenario has a twin, SCENARIO-healthy, that stores none.
// They print a hash of what they computed.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <climits>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <vector>

#include "../scenario.h"

constexpr int kCount = 1024;
constexpr int kBlock = 128;
constexpr int kBlocks = kCount / kBlock;
// The element that is at fault.
constexpr int kOdd = 700;

bool healthy = false;

template <typename T>
T* upload(const std::vector<T>& values) {
  T* memory = allocate<T>(values.size());
  CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

template <typename T>
T* ones_but(float odd) {
  std::vector<T> values(kCount, T(1.0f));
  values[kOdd] = T(odd);
  return upload(values);
}

template <typename T>
void print_hash(const T* memory, int count = kCount) {
  CHECK(cudaGetLastError());
  std::vector<unsigned char> bytes(count * sizeof(T));
  CHECK(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost));
  uint64_t hash = 0;
  for (const unsigned char byte : bytes) hash = hash * 1099511628211 + byte;
  std::printf("%016llx\n", static_cast<unsigned long long>(hash));
  std::fflush(stdout);
}

__device__ int element() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void smooth(const float* in, float* out) {
  const int i = element();
  out[i] = 0.5f * in[i] + 0.25f * (in[(i + 1) % kCount] + in[(i + kCount - 1) % kCount]);
}

__global__ void weigh(const float* samples, const float* weights, float* out) {
  const int i = element();
  out[i] = samples[i] * weights[i];  // weigh
}

__global__ void weigh_with_care(const float* samples, const float* weights, float* out) {
  const int i = element();
  const float product = samples[i] * weights[i];
  out[i] = weights[i] != 0 ? product : 0;
}

// The samples are padded with whatever the buffer held, and the padding's weights are 0.
void padding() {
  constexpr int kSamples = 1000;
  float* samples = allocate<float>(kCount);
  CHECK(cudaMemset(samples, 0xff, kCount * sizeof(float)));  // padding
  std::vector<float> values(kSamples, 2.0f);
  CHECK(cudaMemcpy(samples, values.data(), kSamples * sizeof(float), cudaMemcpyHostToDevice));
  values.resize(kCount, 0.0f);
  const float* weights = upload(values);
  float* field = allocate<float>(kCount);
  float* next = allocate<float>(kCount);
  smooth<<<kBlocks, kBlock>>>(weights, next);
  (healthy ? weigh_with_care : weigh)<<<kBlocks, kBlock>>>(samples, weights, field);
  for (int step = 0; step < 100; ++step) {
    smooth<<<kBlocks, kBlock>>>(field, next);
    smooth<<<kBlocks, kBlock>>>(next, field);
  }
  print_hash(field);
}

template <typename T>
__global__ void product(const T* a, const T* b, T* out) {
  const int i = element();
  out[i] = a[i] * b[i];  // product
}

template <typename T>
T* zero_times_infinity() {
  T* out = allocate<T>(kCount);
  product<<<kBlocks, kBlock>>>(ones_but<T>(healthy ? 2 : 0), ones_but<T>(INFINITY), out);
  print_hash(out);
  return out;
}

template <typename T>
void made() {
  zero_times_infinity<T>();
}

__global__ void difference(const uint32_t* a, const uint32_t* b, uint32_t* out) {
  const int i = element();
  asm("sub.f16x2 %0, %1, %2;" : "=r"(out[i]) : "r"(a[i]), "r"(b[i]));  // difference
}

void packed() {
  std::vector<__half> values(2 * kCount, __half(1.0f));
  values[2 * kOdd + 1] = __half(INFINITY);
  const auto* a = reinterpret_cast<uint32_t*>(upload(values));
  if (healthy) values[2 * kOdd + 1] = __half(-INFINITY);
  uint32_t* out = allocate<uint32_t>(kCount);
  difference<<<kBlocks, kBlock>>>(a, reinterpret_cast<uint32_t*>(upload(values)), out);
  print_hash(out);
}

template <typename T>
__global__ void root(const T* in, T* out) {
  const int i = element();
  out[i] = sqrt(in[i]);  // root
}

template <typename T>
void negative_root() {
  T* out = allocate<T>(kCount);
  root<<<kBlocks, kBlock>>>(ones_but<T>(healthy ? 0 : -4), out);
  print_hash(out);
}

template <typename T>
__global__ void quotient(const T* a, const T* b, T* out) {
  const int i = element();
  out[i] = a[i] / b[i];  // quotient
}

template <typename T>
void zero_by_zero() {
  T* out = allocate<T>(kCount);
  quotient<<<kBlocks, kBlock>>>(ones_but<T>(healthy ? 1 : 0), ones_but<T>(0), out);
  print_hash(out);
}

void infinity_by_infinity() {
  double* out = allocate<double>(kCount);
  quotient<<<kBlocks, kBlock>>>(ones_but<double>(healthy ? 1 : INFINITY),
                                ones_but<double>(INFINITY), out);
  print_hash(out);
}

__device__ __noinline__ void put_product(float a, float b, float* to) {
  *to = a * b;  // put_product
}

__global__ void rehearse(const float* a, const float* b, float* out) {
  const int i = element();
  float trial = 0;
  put_product(a[i], b[i], &trial);
  if (trial != 0) put_product(a[i], b[i], &out[i]);
}

// One instruction stores the NaN to the stack, and then to global memory.
void stack_first() {
  float* out = ones_but<float>(1);
  rehearse<<<kBlocks, kBlock>>>(ones_but<float>(healthy ? 2 : 0), ones_but<float>(INFINITY), out);
  print_hash(out);
}

// A row's softmax. Masked scores are -inf, and a row with no other must be left out.
__global__ void softmax(const float* scores, float* out, bool skips_empty_rows) {
  const float score = scores[element()];
  float most = score;
  for (int step = 16; step > 0; step /= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, step));
  const float power = __expf(score - most);  // softmax
  float sum = power;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  const float share = __fdividef(power, sum);
  out[element()] = skips_empty_rows && most == -INFINITY ? 0 : share;
}

void masked() {
  std::vector<float> scores(kCount);
  for (int i = 0; i < kCount; ++i) scores[i] = i % 32 < i / 32 ? 0.01f * i : -INFINITY;
  float* out = allocate<float>(kCount);
  softmax<<<kBlocks, kBlock>>>(upload(scores), out, healthy);
  print_hash(out);
}

__global__ void dot(const float* a, const float* b, float* total) {
  __shared__ float terms[kBlock];
  terms[threadIdx.x] = a[element()] * b[element()];  // dot
  for (int half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) terms[threadIdx.x] += terms[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, terms[0]);
}

void reduction() {
  float* total = upload(std::vector<float>{0});
  dot<<<kBlocks, kBlock>>>(ones_but<float>(healthy ? 2 : 0), ones_but<float>(INFINITY), total);
  print_hash(total, 1);
}

__global__ void tile_product(const __half* a, const __half* b, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  load_matrix_sync(left, a + 256 * blockIdx.x, 16);
  load_matrix_sync(right, b + 256 * blockIdx.x, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(out + 256 * blockIdx.x, sum, 16, mem_row_major);
}

void tensor_cores() {
  float* out = allocate<float>(kCount);
  tile_product<<<kCount / 256, 32>>>(ones_but<__half>(healthy ? 2 : 0), ones_but<__half>(INFINITY),
                                     out);
  print_hash(out);
}

__global__ void scale(float* values, float factor) {
  values[element()] *= factor;
}

void argument() {
  float* values = ones_but<float>(1);
  scale<<<kBlocks, kBlock>>>(values, healthy ? 2 : NAN);
  print_hash(values);
}

__constant__ float gains[4];

__global__ void amplify(float* values) {
  values[element()] *= gains[threadIdx.x % 4];
}

void constant() {
  const float given[4] = {1, 2, healthy ? 3 : NAN, 4};
  CHECK(cudaMemcpyToSymbol(gains, given, sizeof given));
  float* values = ones_but<float>(1);
  amplify<<<kBlocks, kBlock>>>(values);
  print_hash(values);
}

// The NaN is in the second replay's second node.
void graph() {
  float* a = ones_but<float>(2);
  float* b = ones_but<float>(INFINITY);
  float* out = allocate<float>(kCount);
  const cudaStream_t stream = create_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  scale<<<kBlocks, kBlock, 0, stream>>>(a, healthy ? 0.5f : 1e-30f);
  product<<<kBlocks, kBlock, 0, stream>>>(a, b, out);
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&ready, captured));
  for (int replay = 0; replay < 3; ++replay) CHECK(cudaGraphLaunch(ready, stream));
  CHECK(cudaStreamSynchronize(stream));
  print_hash(out);
}

__global__ void mark_missing(const float* in, float* out) {
  const int i = element();
  out[i] = in[i] < 0 ? NAN : 2 * in[i];
}

// A NaN that is meant, and that spreads. Then one that is not meant.
void sentinel() {
  float* marked = allocate<float>(kCount);
  float* smoothed = allocate<float>(kCount);
  mark_missing<<<kBlocks, kBlock>>>(ones_but<float>(healthy ? 1 : -1), marked);
  smooth<<<kBlocks, kBlock>>>(marked, smoothed);
  print_hash(smoothed);
  zero_times_infinity<float>();
}

// Its -1 and INT_MAX have the bits of NaNs, and it computes a NaN that it discards.
__global__ void classify(const float* in, const int* labels, int* found, float* roots) {
  const int i = element();
  const float root = sqrtf(in[i]);
  roots[i] = fmaxf(root, 0);
  found[i] = root > 0 ? labels[i] : i % 2 == 0 ? INT_MAX : -1;
}

void integers() {
  std::vector<int> labels(kCount, -1);
  labels[1] = INT_MAX;
  int* found = allocate<int>(kCount);
  classify<<<kBlocks, kBlock>>>(ones_but<float>(-1), upload(labels), found,
                                allocate<float>(kCount));
  print_hash(found);
}

__global__ void spoil(float* nowhere) {
  *nowhere = 1;
}

void fault() {
  made<float>();
  spoil<<<1, 1>>>(nullptr);
  CHECK(cudaDeviceSynchronize());
}

void killed() {
  made<float>();
  std::raise(SIGKILL);
}

__global__ void relax(float4* values) {
  float4 some = values[element()];
  some = {some.x * some.y, some.y * some.z, some.z * some.w, some.w * some.x};
  values[element()] = some;
}

// Every element is NaN in every launch. The time of a launch goes to stderr.
void everywhere() {
  constexpr int kMany = 1 << 22;
  constexpr int kLaunches = 2000;
  float4* values = allocate<float4>(kMany);
  CHECK(cudaMemset(values, healthy ? 0 : 0xff, kMany * sizeof(float4)));
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  relax<<<kMany / 256, 256>>>(values);
  CHECK(cudaEventRecord(start));
  for (int i = 0; i < kLaunches; ++i) relax<<<kMany / 256, 256>>>(values);
  CHECK(cudaEventRecord(end));
  print_hash(values);
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  std::fprintf(stderr, "%.1f us a launch\n", 1000 * milliseconds / kLaunches);
}

int main(int argc, char** argv) {
  if (char* twin = argc == 2 ? std::strstr(argv[1], "-healthy") : nullptr) {
    healthy = true;
    *twin = '\0';
  }
  return play_scenario(argc, argv,
                       {{"padding", padding},
                        {"float", made<float>},
                        {"double", made<double>},
                        {"half", made<__half>},
                        {"bfloat16", made<__nv_bfloat16>},
                        {"packed", packed},
                        {"root", negative_root<float>},
                        {"double-root", negative_root<double>},
                        {"quotient", zero_by_zero<float>},
                        {"double-quotient", zero_by_zero<double>},
                        {"infinities", infinity_by_infinity},
                        {"stack-first", stack_first},
                        {"masked", masked},
                        {"reduction", reduction},
                        {"tensor-cores", tensor_cores},
                        {"argument", argument},
                        {"constant", constant},
                        {"graph", graph},
                        {"sentinel", sentinel},
                        {"integers", integers},
                        {"fault", fault},
                        {"killed", killed},
                        {"everywhere", everywhere}});
}
