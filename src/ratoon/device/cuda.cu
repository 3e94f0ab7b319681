// The only file that needs nvcc. CUDA's runtime is linked statically and cuBLAS is loaded on
// demand, so the same binary starts on a machine without either.

#include <cublas_v2.h>
#include <dlfcn.h>

#include <stdexcept>

#include "ratoon/device/device.h"

namespace ratoon {
namespace {

constexpr unsigned kBlockThreads = 128;
constexpr size_t kMostGridRows = 65535;
// Copies up to this size go through pinned memory, and so need not wait. It is many generations'.
constexpr size_t kPinnedBytes = size_t{4} << 20;
constexpr size_t kPinnedAlignment = 256;

// The oldest driver for each major version of CUDA, from NVIDIA's table of compatibility.
constexpr int kCudaMajor = CUDART_VERSION / 1000;
constexpr int kOldestDriver = kCudaMajor == 12 ? 525 : kCudaMajor == 13 ? 580 : 0;

template <class Kernel>
__global__ void run(Kernel kernel, size_t first_count, size_t second_count) {
  const size_t first = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (first >= first_count) return;
  for (size_t second = blockIdx.y; second < second_count; second += gridDim.y)
    kernel(first, second);
}

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS failed with status " + std::to_string(status));
}

void* load_cublas() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr)
    refuse_device(std::string(dlerror()) + "; add its folder to LD_LIBRARY_PATH");
  return library;
}

std::string driver_advice() {
  int version = 0;
  cudaDriverGetVersion(&version);
  std::string advice = version == 0 ? "no NVIDIA driver is installed"
                                    : "the NVIDIA driver serves only CUDA " +
                                          std::to_string(version / 1000) + "." +
                                          std::to_string(version % 1000 / 10);
  advice += "; this build needs one for CUDA " + std::to_string(kCudaMajor);
  if (kOldestDriver > 0)
    advice += ", which is version " + std::to_string(kOldestDriver) + " or later";
  return advice;
}

using Pinned = std::unique_ptr<char, decltype(&cudaFreeHost)>;

Pinned allocate_pinned() {
  char* memory = nullptr;
  check(cudaMallocHost(&memory, kPinnedBytes));
  return {memory, cudaFreeHost};
}

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    check(create_(&handle_));
    check(cudaEventCreateWithFlags(&downloaded_, cudaEventDisableTiming));
  }
  ~CudaDevice() override {
    cudaEventDestroy(downloaded_);
    destroy_(handle_);
  }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) == cudaSuccess) {
      check(cudaMemset(memory, 0, bytes));  // Products read the padding of their operands.
      return memory;
    }
    if (const cudaError_t status = cudaGetLastError(); status != cudaErrorMemoryAllocation)
      check(status);
    return nullptr;
  }

  void release(void* memory) noexcept override { cudaFree(memory); }

  void upload(const void* from, size_t bytes, void* to) override {
    if (bytes > kPinnedBytes) return check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
    if (outbox_used_ + bytes > kPinnedBytes) {
      check(cudaDeviceSynchronize());
      outbox_used_ = 0;
    }
    const void* staged = std::memcpy(outbox_.get() + outbox_used_, from, bytes);
    outbox_used_ += divide_rounding_up(bytes, kPinnedAlignment) * kPinnedAlignment;
    check(cudaMemcpyAsync(to, staged, bytes, cudaMemcpyHostToDevice));
  }

  void download(const void* from, size_t bytes, void* to, const Meanwhile& meanwhile) override {
    const bool is_staged = bytes <= kPinnedBytes;
    check(cudaMemcpyAsync(is_staged ? inbox_.get() : to, from, bytes, cudaMemcpyDeviceToHost));
    check(cudaEventRecord(downloaded_));
    if (meanwhile) meanwhile();
    check(cudaEventSynchronize(downloaded_));
    if (is_staged) std::memcpy(to, inbox_.get(), bytes);
  }

  void launch(size_t first_count, size_t second_count, const kernel::Any& any) override {
    const dim3 grid(divide_rounding_up(first_count, kBlockThreads),
                    std::min(second_count, kMostGridRows));
    std::visit(
        [&](const auto& kernel) {
          run<<<grid, kBlockThreads>>>(kernel, first_count, second_count);
        },
        any);
    check(cudaGetLastError());
  }

  void multiply(const Product<float>& product) override {
    multiply(product, CUDA_R_32F, may_round ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F);
  }
  void multiply(const Product<kernel::Half>& product) override {
    multiply(product, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  }

 private:
  // The header overloads this function's name, so its type has to be spelt out.
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, long long, const void*,
                              cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                              long long, int, cublasComputeType_t, cublasGemmAlgo_t);
  static_assert(sizeof(static_cast<Gemm*>(cublasGemmStridedBatchedEx)) > 0);

  template <class T>
  void multiply(const Product<T>& product, cudaDataType type, cublasComputeType_t arithmetic) {
    const Factor<T>&left = product.left, &right = product.right;
    const auto form = [](const Factor<T>& operand) {
      return operand.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const float zero = 0;
    check(gemm_(handle_, form(left), form(right), product.rows, product.columns, product.depth,
                &product.scale, left.values, type, left.column_stride, left.batch_stride,
                right.values, type, right.column_stride, right.batch_stride, &zero, product.result,
                type, product.column_stride, product.batch_stride, product.batch, arithmetic,
                CUBLAS_GEMM_DEFAULT));
  }

  template <class Function>
  Function* find(const char* name) const {
    void* function = dlsym(cublas_, name);
    if (function == nullptr) refuse_device(dlerror());
    return reinterpret_cast<Function*>(function);
  }

  void* const cublas_ = load_cublas();
#define RATOON_CUBLAS(field, name) decltype(name)* const field = find<decltype(name)>(#name)
  RATOON_CUBLAS(create_, cublasCreate_v2);
  RATOON_CUBLAS(destroy_, cublasDestroy_v2);
  Gemm* const gemm_ = find<Gemm>("cublasGemmStridedBatchedEx");
  const Pinned outbox_ = allocate_pinned(), inbox_ = allocate_pinned();
  size_t outbox_used_ = 0;
  cublasHandle_t handle_ = nullptr;
  cudaEvent_t downloaded_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda() {
  if (const cudaError_t status = cudaSetDevice(0); status != cudaSuccess) {
    refuse_device("no GPU can be used: " + (status == cudaErrorInsufficientDriver
                                                ? driver_advice()
                                                : std::string(cudaGetErrorString(status))));
  }
  return std::make_unique<CudaDevice>();
}

}  // namespace ratoon
