#include "graders/session/buffers.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/layout.h"

namespace kernelgate {

std::vector<ipc::Mapping> ArgumentMappings(const Task& task, const v1::Problem& problem) {
  std::vector<ipc::Mapping> mappings;
  for (const BufferShape& buffer : task.Buffers(problem)) {
    ipc::Mapping mapping;
    mapping.set_name(buffer.definition->name());
    mapping.set_address(BufferAddress(static_cast<int>(mappings.size()), buffer.bytes()));
    mapping.set_bytes(buffer.bytes());
    mapping.set_writable(buffer.is_output);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

uint32_t PoisonFor(int64_t seed) {
  // A kernel can read the poison, so it must not show the seed's own bits.
  const uint64_t bits = std::stoull(Sha256(absl::StrCat(seed)).substr(0, 8), nullptr, 16);
  // Each half is a quiet NaN that ends in binary 10, unlike those that arithmetic gives.
  constexpr uint32_t kQuietNans = 0x7fc27fc2;
  return kQuietNans | (static_cast<uint32_t>(bits) & ~0x00010001U);
}

absl::StatusOr<std::unique_ptr<Buffers>> Buffers::Allocate(MemoryPool& pool,
                                                           std::vector<ipc::Mapping> mappings) {
  std::unique_ptr<Buffers> buffers(new Buffers(pool, std::move(mappings)));
  for (ipc::Mapping& mapping : buffers->mappings_) {
    KG_ASSIGN_OR_RETURN(std::unique_ptr<Memory> memory, pool.Take(mapping.bytes()));
    mapping.set_mapped_bytes(memory->bytes());
    buffers->memory_.push_back(std::move(memory));
  }
  return buffers;
}

Buffers::~Buffers() {
  for (std::unique_ptr<Memory>& memory : memory_) pool_.Return(std::move(memory));
}

std::vector<int> Buffers::Descriptors() const {
  std::vector<int> descriptors;
  descriptors.reserve(memory_.size());
  for (const auto& memory : memory_) descriptors.push_back(memory->descriptor());
  return descriptors;
}

uint64_t Buffers::JudgeAddress(size_t index) const {
  return memory_[index]->address() + (mappings_[index].address() - MappedAddress(mappings_[index]));
}

absl::Status Buffers::Poison(Device& device, uint32_t poison) const {
  for (size_t i = 0; i < mappings_.size(); ++i) {
    const uint64_t start = memory_[i]->address();
    const uint64_t bytes = memory_[i]->bytes();
    if (mappings_[i].writable()) {
      KG_RETURN_IF_ERROR(device.Fill(start, bytes, poison));
      continue;
    }
    if (JudgeAddress(i) > start)
      KG_RETURN_IF_ERROR(device.Fill(start, JudgeAddress(i) - start, poison));
    KG_RETURN_IF_ERROR(device.Fill(start + bytes - kBufferAlignment, kBufferAlignment, poison));
  }
  return absl::OkStatus();
}

absl::StatusOr<Finding> Buffers::CheckRedZones(TrustedLauncher& launcher, uint32_t poison) const {
  std::vector<PoisonSearch> searches;
  std::vector<size_t> owners;
  for (size_t i = 0; i < mappings_.size(); ++i) {
    if (!mappings_[i].writable()) continue;
    const uint64_t start = memory_[i]->address();
    const uint64_t end = JudgeAddress(i) + mappings_[i].bytes();
    searches.push_back({start, JudgeAddress(i) - start, 1, false});
    searches.push_back({end, start + memory_[i]->bytes() - end, 1, false});
    owners.insert(owners.end(), {i, i});
  }
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> found, launcher.Find(searches, poison));
  for (size_t zone = 0; zone < found.size(); ++zone) {
    if (found[zone] < 0) continue;
    const ipc::Mapping& buffer = mappings_[owners[zone]];
    const auto offset =
        static_cast<int64_t>(searches[zone].address - JudgeAddress(owners[zone])) + found[zone];
    return MakeFault(v1::VERDICT_RUNTIME_ERROR,
                     absl::StrCat("illegal write at offset ", offset, " of `", buffer.name(),
                                  "`, which has ", buffer.bytes(), " bytes"));
  }
  return std::nullopt;
}

}  // namespace kernelgate
