// A call from emulated code to a function that the module only declares.

#ifndef KERNELGATE_DEVICES_EMULATOR_HOST_CALL_H_
#define KERNELGATE_DEVICES_EMULATOR_HOST_CALL_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/emulator/warp.h"

namespace kernelgate::emulator {

// Addresses are generic, and are checked like the calling lane's own accesses: a bad one stops the
// kernel, and reading it gives zeros.
class HostCall {
 public:
  HostCall(std::string_view name, std::vector<std::string> arguments, Warp& warp, int lane)
      : name_(name), arguments_(std::move(arguments)), warp_(warp), lane_(lane) {}

  std::string_view name() const { return name_; }

  // An argument's first bytes, as a T. Zeros where it is short or missing.
  template <typename T = uint64_t>
  T Argument(size_t index) const {
    T value = {};
    if (index < arguments_.size()) {
      arguments_[index].copy(reinterpret_cast<char*>(&value), sizeof value);
    }
    return value;
  }

  template <typename T>
  T Load(uint64_t address) {
    T value = {};
    Read(address, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  // Empty after a fault.
  std::string_view Read(uint64_t address, uint64_t bytes);
  std::string ReadString(uint64_t address);
  void Write(uint64_t address, std::string_view data);

  void Halt(Stop::Kind kind, std::string message) { warp_.Halt(kind, lane_, std::move(message)); }
  bool halted() const { return warp_.stop.has_value(); }

 private:
  std::string_view name_;
  std::vector<std::string> arguments_;
  Warp& warp_;
  int lane_;
};

// Returns the call's result, or nothing if it does not know the function.
using HostFunctions = std::function<std::optional<uint64_t>(HostCall&)>;

// printf, which writes to standard output, and assert.
std::optional<uint64_t> CallBuiltin(HostCall& call);

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_HOST_CALL_H_
