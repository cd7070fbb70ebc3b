#include "devices/emulator/host_call.h"

#include <cstdio>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/arithmetic.h"

namespace kernelgate::emulator {
namespace {

// `values` is the address of the packed arguments, each at its natural alignment.
std::string Printf(HostCall& call, std::string_view format, uint64_t values) {
  const auto next = [&]<typename T>(T /*type*/) {
    values = RoundUp(values, sizeof(T)) + sizeof(T);
    return call.Load<T>(values - sizeof(T));
  };
  std::string text;
  while (!call.halted()) {
    const size_t percent = format.find('%');
    const size_t last = format.find_first_not_of("-+ #0123456789.hlz", percent + 1);
    if (percent == std::string_view::npos || last == std::string_view::npos) break;
    text.append(format.substr(0, percent));
    const std::string spec(format.substr(percent, last + 1 - percent));
    format.remove_prefix(last + 1);

    const auto print = [&](const auto& value) {
      // A long specification could ask for gigabytes of padding.
      if (spec.size() > 8 ||
          !absl::FormatUntyped(&text, absl::UntypedFormatSpec(spec), {absl::FormatArg(value)})) {
        text += spec;
      }
    };
    if (spec.back() == '%') {
      text += '%';
    } else if (spec.back() == 's') {
      print(call.ReadString(next(uint64_t())));
    } else if (spec.back() == 'p') {
      absl::StrAppend(&text, "0x", absl::Hex(next(uint64_t())));
    } else if (std::strchr("aAeEfFgG", spec.back()) != nullptr) {
      print(next(0.0));
    } else if (spec.find_first_of("lz") != std::string::npos) {
      print(next(int64_t()));
    } else {
      print(next(0));
    }
  }
  return text.append(format);
}

}  // namespace

std::string_view HostCall::Read(uint64_t address, uint64_t bytes) {
  const std::byte* data = warp_.Resolve(Space::kGeneric, address, bytes, false, lane_);
  return {reinterpret_cast<const char*>(data), data == nullptr ? 0 : bytes};
}

std::string HostCall::ReadString(uint64_t address) {
  std::string text;
  while (const char c = Load<char>(address++)) text += c;
  return text;
}

void HostCall::Write(uint64_t address, std::string_view data) {
  std::byte* target = warp_.Resolve(Space::kGeneric, address, data.size(), true, lane_);
  if (target != nullptr) std::memmove(target, data.data(), data.size());
}

std::optional<uint64_t> CallBuiltin(HostCall& call) {
  if (call.name() == "vprintf") {
    const std::string text = Printf(call, call.ReadString(call.Argument(0)), call.Argument(1));
    return std::fwrite(text.data(), 1, text.size(), stdout);
  }
  if (call.name() == "__assertfail") {
    call.Halt(Stop::kFault, "assertion `" + call.ReadString(call.Argument(0)) + "` failed");
    return 0;
  }
  return std::nullopt;
}

}  // namespace kernelgate::emulator
