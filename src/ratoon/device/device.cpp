#include "ratoon/device/device.h"

#include "ratoon/base/error.h"

namespace ratoon {

void refuse_device(const std::string& reason) { throw InputError("device cuda: {}", reason); }

void* Device::claim(size_t bytes) {
  void* memory = allocate(std::max<size_t>(bytes, 1));
  if (memory != nullptr) return memory;
  refuse_device(
      fmt::format("no room for another {:.2f} GB; lower --population or --batch", bytes / 1e9));
}

#ifndef RATOON_CUDA
std::unique_ptr<Device> open_cuda() {
  refuse_device(
      "this build has no CUDA; with nvcc 12 or later on the PATH, give --device cuda to ./run, or "
      "-DRATOON_CUDA=ON to CMake");
}
#endif

}  // namespace ratoon
