// The emulator's global memory: named regions with exact bounds.

#ifndef KERNELGATE_DEVICES_EMULATOR_ADDRESS_SPACE_H_
#define KERNELGATE_DEVICES_EMULATOR_ADDRESS_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace kernelgate::emulator {

// Does not own the memory. Not thread-safe.
class AddressSpace {
 public:
  struct Region {
    std::string name;
    uint64_t address = 0;
    uint64_t bytes = 0;
    std::byte* data = nullptr;  // Null for memory that exists but cannot be reached from here.
    bool writable = false;

    bool Holds(uint64_t first, uint64_t count) const {
      return first - address <= bytes && count <= bytes - (first - address);
    }
  };

  AddressSpace() = default;
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  // Replaces any region at the same address.
  void Map(Region region);
  void Unmap(uint64_t address);

  // Null unless the whole access is allowed.
  std::byte* Resolve(uint64_t address, uint64_t bytes, bool write) {
    if (recent_ == nullptr || !recent_->Holds(address, bytes)) recent_ = Find(address, bytes);
    if (recent_ == nullptr || recent_->data == nullptr || (write && !recent_->writable)) {
      return nullptr;
    }
    return recent_->data + (address - recent_->address);
  }

  const std::map<uint64_t, Region>& regions() const { return regions_; }

  // The region that holds the whole range, or null.
  const Region* Find(uint64_t address, uint64_t bytes) const;

  // Why Resolve refused: "to `x`, which is read-only".
  std::string Explain(uint64_t address, uint64_t bytes) const;

 private:
  std::map<uint64_t, Region> regions_;
  const Region* recent_ = nullptr;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_ADDRESS_SPACE_H_
