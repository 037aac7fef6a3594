// Draws a chessboard and blurs it: `blur 6`. The number is the filter's centre weight, which the
// kernels see only in constant memory.

#include <cstdio>
#include <cstdlib>
#include <vector>

struct Image {
  float* pixels;
  int width;
  int height;
};

constexpr int kRadius = 2;

__constant__ float weights[2 * kRadius + 1];

__global__ void draw_chessboard(Image image, int square) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= image.width || y >= image.height) return;
  image.pixels[y * image.width + x] = (x / square + y / square) % 2 == 0 ? 0.0f : 1.0f;
}

// Blurs along one direction: (dx, dy) is (1, 0) for rows and (0, 1) for columns.
__global__ void blur(Image from, Image to, int dx, int dy) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= to.width || y >= to.height) return;
  float sum = 0;
  float total_weight = 0;
  for (int i = -kRadius; i <= kRadius; ++i) {
    const int u = x + i * dx;
    const int v = y + i * dy;
    if (u < 0 || u >= from.width || v < 0 || v >= from.height) continue;
    sum += weights[kRadius + i] * from.pixels[v * from.width + u];
    total_weight += weights[kRadius + i];
  }
  to.pixels[y * to.width + x] = sum / total_weight;
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "blur: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

static Image allocate_image(int width, int height) {
  Image image = {nullptr, width, height};
  check(cudaMalloc(&image.pixels, sizeof(float) * width * height));
  return image;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: blur CENTRE_WEIGHT\n");
    return 2;
  }
  const float filter[] = {1, 4, std::strtof(argv[1], nullptr), 4, 1};
  check(cudaMemcpyToSymbol(weights, filter, sizeof(filter)));

  constexpr int kWidth = 640;
  constexpr int kHeight = 480;
  constexpr int kSquare = 8;
  constexpr int kPasses = 3;
  const Image image = allocate_image(kWidth, kHeight);
  const Image scratch = allocate_image(kWidth, kHeight);
  const dim3 block(16, 16);
  const dim3 grid((kWidth + block.x - 1) / block.x, (kHeight + block.y - 1) / block.y);

  draw_chessboard<<<grid, block>>>(image, kSquare);
  for (int pass = 0; pass < kPasses; ++pass) {
    blur<<<grid, block>>>(image, scratch, 1, 0);
    blur<<<grid, block>>>(scratch, image, 0, 1);
  }
  check(cudaGetLastError());

  std::vector<float> row(kWidth);
  check(cudaMemcpy(row.data(), image.pixels, sizeof(float) * kWidth, cudaMemcpyDeviceToHost));
  check(cudaFree(scratch.pixels));
  check(cudaFree(image.pixels));
  std::printf("contrast at an edge: %.4f\n", row[kSquare] - row[kSquare - 1]);
  return 0;
}
