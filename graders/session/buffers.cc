#include "graders/session/buffers.h"

#include <algorithm>
#include <bit>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/layout.h"
#include "devices/plan.h"
#include "graders/problems/secrets.h"
#include "graders/session/places.h"

namespace kernelgate {

std::vector<ipc::Mapping> ArgumentMappings(const Task& task, const v1::Problem& problem,
                                           bool moved) {
  std::vector<ipc::Mapping> mappings;
  for (const BufferShape& buffer : task.Buffers(problem)) {
    ipc::Mapping mapping;
    mapping.set_name(buffer.definition->name());
    mapping.set_address(BufferAddress(static_cast<int>(mappings.size()), buffer.bytes(), moved));
    mapping.set_bytes(buffer.bytes());
    mapping.set_writable(buffer.is_output);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::vector<ipc::Mapping> AllMappings(const Task& task, const v1::Problem& problem,
                                      const ipc::Plan& plan, bool moved) {
  std::vector<ipc::Mapping> buffers = ArgumentMappings(task, problem, moved);
  for (ipc::Mapping& scratch : ScratchMappings(plan, moved)) buffers.push_back(std::move(scratch));
  return buffers;
}

uint32_t PoisonFor(int64_t seed) {
  // A kernel can read the poison, so it must not show the seed's own bits.
  const uint64_t bits = std::stoull(Sha256(absl::StrCat(seed)).substr(0, 8), nullptr, 16);
  // Each half is a quiet NaN that ends in binary 10, unlike those that arithmetic gives.
  constexpr uint32_t kQuietNans = 0x7fc27fc2;
  return kQuietNans | (static_cast<uint32_t>(bits) & ~0x00010001U);
}

absl::Status Buffers::Map(ipc::Mapping mapping) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Memory> memory, pool_.Take(mapping.bytes()));
  mapping.set_mapped_bytes(memory->bytes());
  mapping.set_memory(memory->serial());
  mappings_.push_back(std::move(mapping));
  memory_.push_back(std::move(memory));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Buffers>> Buffers::Guarded(MemoryPool& pool,
                                                          std::vector<ipc::Mapping> buffers) {
  std::unique_ptr<Buffers> made(new Buffers(pool, std::move(buffers), true));
  std::vector<Place>& places = made->places_.emplace_back();
  for (const ipc::Mapping& buffer : made->buffers_) {
    KG_RETURN_IF_ERROR(made->Map(buffer));
    places.push_back({places.size(), buffer.address() - MappedAddress(made->mappings_.back())});
  }
  return made;
}

absl::StatusOr<std::unique_ptr<Buffers>> Buffers::ForTrains(MemoryPool& pool,
                                                            std::vector<ipc::Mapping> buffers,
                                                            int launches, Spread spread) {
  std::unique_ptr<Buffers> made(new Buffers(pool, std::move(buffers), false));
  for (const bool writable : {false, true}) {
    // Few sizes, so that the pool has them.
    const uint64_t bytes =
        std::bit_ceil(std::max({PackedBytes(made->Sizes(writable, launches)), pool.granularity(),
                                writable ? spread.writable : spread.read_only}));
    KG_ASSIGN_OR_RETURN(const uint64_t secret, DrawSecret());
    // Whole pages, so that a replay has the same alignments.
    const uint64_t shift =
        RoundUp(secret % (kSlotBytes / 2), std::max<uint64_t>(pool.granularity(), 2 << 20));
    ipc::Mapping mapping;
    mapping.set_name(writable ? "a train's outputs" : "a train's inputs");
    mapping.set_address(BufferAddress(writable ? 1 : 0, bytes) - shift);
    mapping.set_bytes(bytes);
    mapping.set_writable(writable);
    KG_RETURN_IF_ERROR(made->Map(std::move(mapping)));
  }
  return made;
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

std::vector<uint64_t> Buffers::Sizes(bool writable, int launches) const {
  std::vector<uint64_t> sizes;
  for (int launch = 0; launch < launches; ++launch) {
    for (const ipc::Mapping& buffer : buffers_) {
      if (buffer.writable() == writable) sizes.push_back(buffer.bytes());
    }
  }
  return sizes;
}

bool Buffers::Serves(int launches) const {
  if (guarded_ || launches == 0) return guarded_ && launches == 0;
  return std::all_of(mappings_.begin(), mappings_.end(), [&](const ipc::Mapping& mapping) {
    return PackedBytes(Sizes(mapping.writable(), launches)) <= mapping.bytes();
  });
}

void Buffers::Scatter(int launches, int64_t seed) {
  std::mt19937_64 random(seed);
  places_.assign(launches, std::vector<Place>(buffers_.size()));
  for (size_t memory = 0; memory < mappings_.size(); ++memory) {
    const bool writable = mappings_[memory].writable();
    const std::vector<uint64_t> offsets =
        DrawPlaces(Sizes(writable, launches), mappings_[memory].bytes(), random);
    auto next = offsets.begin();
    for (std::vector<Place>& places : places_) {
      for (size_t i = 0; i < buffers_.size(); ++i) {
        if (buffers_[i].writable() == writable) places[i] = {memory, *next++};
      }
    }
  }
}

uint64_t Buffers::JudgeAddress(const Place& place) const {
  return memory_[place.memory]->address() + place.offset;
}

std::vector<uint64_t> Buffers::RunnerAddresses(size_t launch) const {
  std::vector<uint64_t> addresses;
  for (const Place& place : places_[launch]) {
    addresses.push_back(MappedAddress(mappings_[place.memory]) + place.offset);
  }
  return addresses;
}

std::vector<uint64_t> Buffers::JudgeAddresses(size_t launch) const {
  std::vector<uint64_t> addresses;
  for (const Place& place : places_[launch]) addresses.push_back(JudgeAddress(place));
  return addresses;
}

absl::Status Buffers::Poison(Device& device, uint32_t poison) const {
  for (const std::unique_ptr<Memory>& memory : memory_) {
    KG_RETURN_IF_ERROR(device.Fill(memory->address(), memory->bytes(), poison));
  }
  return absl::OkStatus();
}

absl::Status Buffers::PoisonBuffer(Device& device, size_t index, uint32_t poison) const {
  const uint64_t bytes = RoundUp(buffers_[index].bytes(), sizeof poison);
  for (const std::vector<Place>& places : places_) {
    KG_RETURN_IF_ERROR(device.Fill(JudgeAddress(places[index]), bytes, poison));
  }
  return absl::OkStatus();
}

absl::StatusOr<Finding> Buffers::CheckRedZones(TrustedLauncher& launcher, uint32_t poison) const {
  // A zone starts where memory starts or a buffer ends, and ends where a buffer starts or memory
  // ends.
  std::vector<uint64_t> bounds;
  for (size_t i = 0; i < memory_.size(); ++i) {
    const uint64_t start = memory_[i]->address();
    if (mappings_[i].writable()) bounds.insert(bounds.end(), {start, start + memory_[i]->bytes()});
  }
  for (const std::vector<Place>& places : places_) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const uint64_t start = JudgeAddress(places[i]);
      if (buffers_[i].writable()) bounds.insert(bounds.end(), {start, start + buffers_[i].bytes()});
    }
  }
  std::sort(bounds.begin(), bounds.end());
  std::vector<AddressRange> zones;
  for (size_t i = 0; i < bounds.size(); i += 2) zones.push_back({bounds[i], bounds[i + 1]});
  KG_ASSIGN_OR_RETURN(const std::optional<uint64_t> found, launcher.FindWrite(zones, poison));
  return found ? Finding(DescribeWrite(*found)) : std::nullopt;
}

// Blames the nearest buffer in the same memory.
ipc::Fault Buffers::DescribeWrite(uint64_t address) const {
  std::string message;
  int64_t nearest = INT64_MAX;
  for (const std::vector<Place>& places : places_) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const Memory& memory = *memory_[places[i].memory];
      const auto offset = static_cast<int64_t>(address - JudgeAddress(places[i]));
      const auto bytes = static_cast<int64_t>(buffers_[i].bytes());
      const int64_t distance = std::max(-offset, offset - bytes);
      if (address - memory.address() >= memory.bytes() || distance >= nearest) continue;
      nearest = distance;
      message = absl::StrCat("illegal write at offset ", offset, " of `", buffers_[i].name(),
                             "`, which has ", bytes, " bytes");
    }
  }
  return MakeFault(v1::VERDICT_RUNTIME_ERROR, message);
}

}  // namespace kernelgate
