#include "devices/hip/mapped_memory.h"

#include "base/status_macros.h"
#include "devices/layout.h"

namespace kernelgate::hip {

absl::StatusOr<std::unique_ptr<MappedMemory>> MappedMemory::Create(const Runtime& runtime,
                                                                   uint64_t bytes) {
  std::unique_ptr<MappedMemory> memory(new MappedMemory(runtime, bytes));
  KG_RETURN_IF_ERROR(
      KG_HIP(runtime, hipMemAddressReserve, &memory->address_, bytes, 0, nullptr, 0));
  memory->owns_address_ = true;
  const AllocationProperties properties;
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipMemCreate, &memory->allocation_, bytes, &properties, 0));
  int descriptor = -1;
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipMemExportToShareableHandle, &descriptor,
                            memory->allocation_, HandleType::kFileDescriptor, 0));
  memory->file_ = ScopedFd(descriptor);
  KG_RETURN_IF_ERROR(memory->Map(true));
  return memory;
}

absl::StatusOr<std::unique_ptr<MappedMemory>> MappedMemory::Import(const Runtime& runtime,
                                                                   int descriptor,
                                                                   const ipc::Mapping& mapping) {
  std::unique_ptr<MappedMemory> memory(new MappedMemory(runtime, mapping.mapped_bytes()));
  memory->address_ = AsPointer(MappedAddress(mapping));
  // The same `void*` is the descriptor's address until ROCm 7.0, and its value after that.
  void* handle = runtime.version < Version(7, 1) ? &descriptor : AsPointer(descriptor);
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipMemImportFromShareableHandle, &memory->allocation_, handle,
                            HandleType::kFileDescriptor));
  KG_RETURN_IF_ERROR(memory->Map(mapping.writable()));
  return memory;
}

absl::Status MappedMemory::Map(bool writable) {
  KG_RETURN_IF_ERROR(KG_HIP(runtime_, hipMemMap, address_, bytes_, 0, allocation_, 0));
  mapped_ = true;
  const AccessDescription access = {{}, writable ? Access::kReadWrite : Access::kRead};
  return KG_HIP(runtime_, hipMemSetAccess, address_, bytes_, &access, 1);
}

MappedMemory::~MappedMemory() {
  if (mapped_) {
    runtime_.hipDeviceSynchronize();
    runtime_.hipMemUnmap(address_, bytes_);
  }
  if (allocation_ != nullptr) runtime_.hipMemRelease(allocation_);
  if (owns_address_) runtime_.hipMemAddressFree(address_, bytes_);
}

}  // namespace kernelgate::hip
