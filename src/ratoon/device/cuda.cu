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

class CudaDevice final : public Device {
 public:
  CudaDevice() { check(create_(&handle_)); }
  ~CudaDevice() override { destroy_(handle_); }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) == cudaSuccess) return memory;
    if (const cudaError_t status = cudaGetLastError(); status != cudaErrorMemoryAllocation)
      check(status);
    return nullptr;
  }

  void release(void* memory) noexcept override { cudaFree(memory); }

  void upload(const void* from, size_t bytes, void* to) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  }

  void download(const void* from, size_t bytes, void* to) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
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

  void multiply(const Product& product) override {
    const auto& [left, right] = std::pair(product.left, product.right);
    const auto form = [](const Factor& operand) {
      return operand.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const float one = 1, zero = 0;
    check(set_math_(handle_, may_round ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
    check(gemm_(handle_, form(left), form(right), product.rows, product.columns, product.depth,
                &one, left.values, left.column_stride, left.batch_stride, right.values,
                right.column_stride, right.batch_stride, &zero, product.result,
                product.column_stride, product.batch_stride, product.batch));
  }

 private:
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
  RATOON_CUBLAS(set_math_, cublasSetMathMode);
  RATOON_CUBLAS(gemm_, cublasSgemmStridedBatched);
  cublasHandle_t handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda() {
  if (const cudaError_t status = cudaSetDevice(0); status != cudaSuccess) {
    refuse_device(std::string("no GPU can be used: ") + cudaGetErrorString(status));
  }
  return std::make_unique<CudaDevice>();
}

}  // namespace ratoon
