#include "devices/emulator/machine.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/emulator/block_runner.h"

namespace kernelgate::emulator {
namespace {

constexpr uint64_t kGapBetweenVariables = 1 << 20;
constexpr int64_t kStepsPerRound = 1 << 15;
constexpr size_t kMaxResidentBlocks = 256;
// ptxas enforces a GPU's own limit on kernels, but never sees a launcher.
constexpr uint64_t kMaxSharedBytes = 1 << 20;

bool HasStorage(const Variable& variable) {
  return variable.space == Space::kGlobal || variable.space == Space::kConstant;
}

Stop Locate(Stop stop, const Function& function, BlockRunner& block, bool name_thread) {
  std::string place;
  if (block.source_line() != 0) place = absl::StrCat("line ", block.source_line());
  if (name_thread) {
    absl::StrAppend(&place, place.empty() ? "" : ", ", "kernel `",
                    Demangle(std::string(function.name)), "`, ", block.DescribeThread());
  }
  if (!place.empty()) absl::StrAppend(&stop.message, " (", place, ")");
  return stop;
}

}  // namespace

Machine::Machine(std::unique_ptr<Module> module, std::shared_ptr<Context> context)
    : module_(std::move(module)),
      context_(std::move(context)),
      first_function_(context_->next_function) {
  uint64_t& next = context_->next_variable;
  for (const auto& [name, variable] : module_->variables()) {
    if (!HasStorage(variable)) continue;
    addresses_[name] = next;
    next += RoundUp(variable.bytes, kGapBetweenVariables) + kGapBetweenVariables;
  }
  for (const auto& [name, function] : module_->functions()) {
    addresses_[name] = first_function_ + 16 * functions_.size();
    functions_.push_back(&function);
  }
  context_->next_function += 16 * functions_.size();
}

Machine::~Machine() {
  for (const auto& [name, variable] : module_->variables()) {
    if (HasStorage(variable)) memory().Unmap(addresses_.at(name));
  }
}

absl::StatusOr<std::unique_ptr<Machine>> Machine::Load(std::string ptx,
                                                       std::shared_ptr<Context> context) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Module> module, Module::Parse(std::move(ptx)));
  std::unique_ptr<Machine> machine(new Machine(std::move(module), std::move(context)));
  KG_RETURN_IF_ERROR(machine->ResetVariables());
  return machine;
}

std::optional<uint64_t> Machine::AddressOf(std::string_view name) const {
  const auto found = addresses_.find(name);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

const Function* Machine::FunctionAt(uint64_t address) const {
  const uint64_t index = (address - first_function_) / 16;
  return address % 16 == 0 && index < functions_.size() ? functions_[index] : nullptr;
}

absl::Status Machine::ResetVariables() {
  storage_.clear();
  for (const auto& [name, variable] : module_->variables()) {
    if (!HasStorage(variable)) continue;
    // calloc, because the pages of a large workspace then cost nothing until they are touched.
    auto* data = static_cast<std::byte*>(std::calloc(variable.bytes + 1, 1));
    storage_.emplace_back(data, &std::free);
    memory().Map({std::string(name), addresses_.at(name), variable.bytes, data,
                  variable.space == Space::kGlobal});
    if (data == nullptr) {
      return absl::ResourceExhaustedError(
          absl::StrCat("no room for the ", variable.bytes, " bytes of `", std::string(name), "`"));
    }
    variable.initial.copy(reinterpret_cast<char*>(data), variable.initial.size());
    for (const Variable::Relocation& relocation : variable.relocations) {
      const uint64_t address = AddressOf(relocation.symbol).value_or(0) + relocation.addend;
      const uint64_t part = address >> 8 * relocation.first_byte;
      std::memcpy(data + relocation.offset, &part, relocation.bytes);
    }
  }
  return absl::OkStatus();
}

// Blocks run one after another, which is cheapest. But a GPU holds several at once, and a kernel
// may make them wait for each other. So while blocks poll and none ends, more are let in.
std::optional<Stop> Machine::Launch(const Function& function, LaunchConfig config, int64_t& steps,
                                    const HostFunctions& host) {
  if (!kernels_.contains(&function)) kernels_[&function] = Link(*module_, function, addresses_);
  const Kernel& kernel = kernels_[&function];
  if (kernel.static_shared_bytes + config.shared_bytes > kMaxSharedBytes) {
    return Stop{Stop::kFault, "it has more shared memory than any GPU"};
  }
  memory().Map({"the kernel's parameters", kParameterAddress, config.parameters.size(),
                reinterpret_cast<std::byte*>(config.parameters.data()), false});

  const Extent& grid = config.grid;
  const uint64_t blocks = uint64_t{grid[0]} * grid[1] * grid[2];
  const uint32_t threads = config.block[0] * config.block[1] * config.block[2];
  const auto start_cost =
      static_cast<int64_t>(threads + (kernel.static_shared_bytes + config.shared_bytes) / 1024);
  uint64_t started = 0;
  const auto start_next = [&](BlockRunner& block) {
    const uint64_t flat = config.order == RunOrder::kFirstToLast ? started : blocks - 1 - started;
    block.Start({static_cast<uint32_t>(flat % grid[0]),
                 static_cast<uint32_t>(flat / grid[0] % grid[1]),
                 static_cast<uint32_t>(flat / grid[0] / grid[1])});
    ++started;
    steps -= start_cost;
  };

  std::optional<Stop> stop;
  std::list<BlockRunner> resident;
  for (size_t wanted = 1; !stop && (started < blocks || !resident.empty());) {
    while (resident.size() < wanted && started < blocks) {
      start_next(resident.emplace_back(
          kernel, host, memory(), ThreadPosition{grid, config.block, {}, 0, config.shared_bytes},
          config.order));
      resident.back().UseTimer(timer_);
    }
    bool stuck = true;
    for (auto block = resident.begin(); !stop && block != resident.end();) {
      steps -= block->Run(kStepsPerRound);
      stop = block->stop();
      if (!stop && steps < 0) stop = {Stop::kOutOfSteps, "still running at the step limit"};
      if (stop) stop = Locate(*stop, function, *block, host == nullptr);
      const bool finished = block->finished();
      stuck &= !finished && block->polled();
      if (finished && started < blocks) start_next(*block);
      block = block->finished() ? resident.erase(block) : std::next(block);
    }
    if (stuck) wanted = std::min(2 * wanted, kMaxResidentBlocks);
  }
  memory().Unmap(kParameterAddress);
  return stop;
}

}  // namespace kernelgate::emulator
