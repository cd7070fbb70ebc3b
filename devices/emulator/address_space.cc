#include "devices/emulator/address_space.h"

#include "absl/strings/str_cat.h"

namespace kernelgate::emulator {

void AddressSpace::Map(Region region) { regions_[region.address] = std::move(region); }

void AddressSpace::Unmap(uint64_t address) {
  regions_.erase(address);
  recent_ = nullptr;
}

const AddressSpace::Region* AddressSpace::Find(uint64_t address, uint64_t bytes) const {
  auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const Region& region = (--after)->second;
  return region.Holds(address, bytes) ? &region : nullptr;
}

std::string AddressSpace::Explain(uint64_t address, uint64_t bytes) const {
  if (const Region* region = Find(address, bytes)) {
    if (region->data != nullptr) return absl::StrCat("in `", region->name, "`, which is read-only");
    return "in device memory, which only kernels can read or write";
  }
  const Region* nearest = nullptr;
  uint64_t least = uint64_t{1} << 28;
  for (const auto& [start, region] : regions_) {
    const uint64_t end = start + region.bytes;
    const uint64_t distance = address < start ? start - address : address - std::min(address, end);
    if (distance < least) {
      least = distance;
      nearest = &region;
    }
  }
  if (nearest == nullptr) return absl::StrCat("at 0x", absl::Hex(address), ", which is unmapped");
  return absl::StrCat("at offset ", static_cast<int64_t>(address - nearest->address), " of `",
                      nearest->name, "`, which has ", nearest->bytes, " bytes");
}

}  // namespace kernelgate::emulator
