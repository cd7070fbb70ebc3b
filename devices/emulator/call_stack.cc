#include "devices/emulator/call_stack.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"

namespace kernelgate::emulator {
namespace {

constexpr size_t kMaxStackBytes = size_t{512} << 10;  // A GPU's limit on local memory.
constexpr size_t kMaxDepth = 1024;
constexpr size_t kFrameAlignment = 64;

std::vector<std::string> Gather(const std::vector<StackVariable>& variables, Warp& warp, int lane) {
  std::vector<std::string> values;
  for (const StackVariable& variable : variables) {
    const std::byte* data =
        warp.Resolve(Space::kLocal, warp[variable.address][lane], variable.bytes, false, lane);
    if (data != nullptr) values.emplace_back(reinterpret_cast<const char*>(data), variable.bytes);
  }
  return values;
}

void Scatter(const std::vector<std::string>& values, const std::vector<StackVariable>& variables,
             Warp& warp, int lane) {
  for (size_t i = 0; i < std::min(values.size(), variables.size()); ++i) {
    const size_t bytes = std::min(values[i].size(), variables[i].bytes);
    std::byte* data =
        warp.Resolve(Space::kLocal, warp[variables[i].address][lane], bytes, true, lane);
    if (data != nullptr) std::memcpy(data, values[i].data(), bytes);
  }
}

}  // namespace

void CallStack::Enter(const Routine& routine, const Call* call, uint32_t return_to, Warp& warp,
                      int lane) {
  std::vector<std::byte>& stack = warp.local[lane];
  const size_t base = RoundUp(stack.size(), kFrameAlignment);
  if (base + routine.frame_bytes > kMaxStackBytes || frames_.size() >= kMaxDepth) {
    warp.Halt(Stop::kFault, lane, "stack overflow");
    return;
  }
  Frame frame = {&routine, call, return_to, stack.size(), {}};
  if (std::any_of(frames_.begin(), frames_.end(),
                  [&routine](const Frame& active) { return active.routine == &routine; })) {
    for (Slot slot = routine.first_slot; slot < routine.end_slot; ++slot) {
      frame.saved_registers.push_back(warp[slot][lane]);
    }
  }
  frames_.push_back(std::move(frame));
  stack.resize(base + routine.frame_bytes);
  for (const auto& [slot, offset] : routine.frame_offsets) {
    warp[slot][lane] = kFirstOffset + base + offset;
  }
}

uint32_t CallStack::Start(const Kernel& kernel, Warp& warp, int lane) {
  frames_.clear();
  warp.local[lane].clear();
  const Routine& routine = kernel.routines.at(kernel.address);
  Enter(routine, nullptr, 0, warp, lane);
  return routine.entry;
}

uint32_t CallStack::Push(const Kernel& kernel, const Call& call, uint32_t return_to,
                         const HostFunctions& host, Warp& warp, int lane) {
  const auto found = kernel.routines.find(warp[call.callee][lane]);
  if (found == kernel.routines.end()) {
    warp.Halt(Stop::kFault, lane, "call through a pointer that is not a function's");
    return return_to;
  }
  const Routine& routine = found->second;
  std::vector<std::string> arguments = Gather(call.arguments, warp, lane);
  if (routine.function->is_defined) {
    Enter(routine, &call, return_to, warp, lane);
    Scatter(arguments, routine.parameters, warp, lane);
    return routine.entry;
  }

  HostCall host_call(routine.function->name, std::move(arguments), warp, lane);
  std::optional<uint64_t> result = CallBuiltin(host_call);
  if (!result && host) result = host(host_call);
  if (result) {
    Scatter({std::string(reinterpret_cast<const char*>(&*result), sizeof *result)}, call.results,
            warp, lane);
  } else {
    warp.Halt(Stop::kUnsupported, lane,
              "the emulator cannot call `" + std::string(host_call.name()) + "`");
  }
  return return_to;
}

std::optional<uint32_t> CallStack::Pop(Warp& warp, int lane) {
  if (frames_.size() <= 1) return std::nullopt;
  const Frame frame = std::move(frames_.back());
  frames_.pop_back();
  const std::vector<std::string> results = Gather(frame.routine->results, warp, lane);
  for (size_t i = 0; i < frame.saved_registers.size(); ++i) {
    warp[frame.routine->first_slot + i][lane] = frame.saved_registers[i];
  }
  warp.local[lane].resize(frame.caller_stack_bytes);
  Scatter(results, frame.call->results, warp, lane);
  return frame.return_to;
}

}  // namespace kernelgate::emulator
