#include "devices/emulator/symbols.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace kernelgate::emulator {
namespace {

// Null for the ones that describe real hardware, such as clocks, which the emulator does not guess.
SpecialRegister FindSpecialRegister(Token name) {
  using At = const ThreadPosition&;
  if (name.size() > 2 && name[name.size() - 2] == '.' && name.back() >= 'x' && name.back() <= 'z') {
    const int axis = name.back() - 'x';
    name.remove_suffix(2);
    if (name == "%ntid") return [axis](At at) { return at.block[axis]; };
    if (name == "%ctaid") return [axis](At at) { return at.block_index[axis]; };
    if (name == "%nctaid") return [axis](At at) { return at.grid[axis]; };
    if (name != "%tid") return nullptr;
    return [axis](At at) {
      const Extent stride = {1, at.block[0], at.block[0] * at.block[1]};
      return at.thread / stride[axis] % at.block[axis];
    };
  }
  if (name == "WARP_SZ") return [](At) { return kWarpSize; };
  if (name == "%laneid") return [](At at) { return at.thread % kWarpSize; };
  if (name == "%warpid") return [](At at) { return at.thread / kWarpSize; };
  if (name == "%lanemask_eq") return [](At at) { return Mask{1} << at.thread % kWarpSize; };
  if (name == "%lanemask_lt") return [](At at) { return LowBits(at.thread % kWarpSize); };
  if (name == "%lanemask_le") return [](At at) { return LowBits(at.thread % kWarpSize + 1); };
  if (name == "%lanemask_ge") return [](At at) { return ~LowBits(at.thread % kWarpSize); };
  if (name == "%lanemask_gt") return [](At at) { return ~LowBits(at.thread % kWarpSize + 1); };
  if (name == "%dynamic_smem_size") return [](At at) { return at.dynamic_shared_bytes; };
  return nullptr;
}

}  // namespace

void Symbols::Enter(const Body& body, Routine& routine) {
  body_ = &body;
  routine_ = &routine;
  inside_.clear();
  const Function& function = *routine.function;
  const auto declare = [this](const Variable& variable) {
    const std::optional<Slot> slot = inside_[{nullptr, variable.name}] = Place(variable);
    return StackVariable{slot.value_or(kZeroSlot), variable.bytes};
  };
  const std::vector<uint64_t> offsets = function.ParameterOffsets();
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    if (function.is_kernel) {
      inside_[{nullptr, function.parameters[i].name}] = Constant(kParameterAddress + offsets[i]);
    } else {
      routine.parameters.push_back(declare(function.parameters[i]));
    }
  }
  for (const Variable& result : function.results) routine.results.push_back(declare(result));
}

void Symbols::Finish() {
  if (dynamic_shared_.empty()) return;
  kernel_.static_shared_bytes = RoundUp(kernel_.static_shared_bytes, dynamic_shared_alignment_);
  for (const Slot slot : dynamic_shared_) {
    kernel_.constants.emplace_back(slot, kFirstOffset + kernel_.static_shared_bytes);
  }
}

Slot Symbols::Constant(uint64_t value) {
  const auto [entry, is_new] = constants_.try_emplace(value, kernel_.slots);
  if (is_new) kernel_.constants.emplace_back(kernel_.slots++, value);
  return entry->second;
}

std::optional<Slot> Symbols::Place(const Variable& variable) {
  if (variable.space == Space::kLocal || variable.space == Space::kParameter) {
    const uint64_t offset = RoundUp(routine_->frame_bytes, variable.alignment);
    routine_->frame_bytes = offset + variable.bytes;
    routine_->frame_offsets.emplace_back(kernel_.slots, offset);
    return kernel_.slots++;
  }
  if (variable.space != Space::kShared) return std::nullopt;
  if (variable.bytes == 0) {
    dynamic_shared_alignment_ = std::max(dynamic_shared_alignment_, variable.alignment);
    return dynamic_shared_.emplace_back(kernel_.slots++);
  }
  const uint64_t offset = RoundUp(kernel_.static_shared_bytes, variable.alignment);
  kernel_.static_shared_bytes = offset + variable.bytes;
  return Constant(kFirstOffset + offset);
}

std::optional<Slot> Symbols::FindOutside(Token name) {
  if (const auto address = addresses_.find(name); address != addresses_.end()) {
    return Constant(address->second);
  }
  if (const Variable* variable = module_.FindVariable(name)) {
    return variable->space == Space::kShared ? Place(*variable) : std::nullopt;
  }
  SpecialRegister special = FindSpecialRegister(name);
  if (!special) return std::nullopt;
  kernel_.special_registers.emplace_back(kernel_.slots, std::move(special));
  return kernel_.slots++;
}

std::optional<Slot> Symbols::Find(int scope, Token name) {
  const Symbol* symbol = Declaration(scope, name);
  if (const auto known = inside_.find({symbol, name}); known != inside_.end()) return known->second;
  if (symbol == nullptr) {
    const auto [entry, is_new] = outside_.try_emplace(name);
    if (is_new) entry->second = FindOutside(name);
    return entry->second;
  }
  std::optional<Slot>& slot = inside_[{symbol, name}];
  if (symbol->kind == Symbol::kRegister) slot = kernel_.slots++;
  if (symbol->kind == Symbol::kVariable) slot = Place(symbol->variable);
  return slot;
}

std::optional<uint32_t> Symbols::Label(int scope, Token name) const {
  const Symbol* symbol = Declaration(scope, name);
  if (symbol == nullptr || symbol->kind != Symbol::kLabel) return std::nullopt;
  return routine_->entry + symbol->statement;
}

}  // namespace kernelgate::emulator
