// The double's modules, launches, streams and events.

#include "absl/strings/str_cat.h"
#include "tests/hip_double/state.h"

namespace kernelgate::hip {
namespace {

constexpr int64_t kStepsPerLaunch = int64_t{1} << 32;
constexpr double kLaunchNanoseconds = 1000;

bool IsLoaded(const DoubleState& state, const void* function) {
  for (const auto& [module, owned] : state.modules.all()) {
    for (const auto& [name, known] : module->functions) {
      if (&known == function) return true;
    }
  }
  return false;
}

}  // namespace

Work DoubleState::Launch(const KernelNode& kernel) {
  const uint64_t threads = uint64_t{kernel.block.x} * kernel.block.y * kernel.block.z;
  if (!IsLoaded(*this, kernel.function) || kernel.extra != nullptr || threads == 0 ||
      threads > 1024 || kernel.grid.x == 0 || kernel.grid.y == 0 || kernel.grid.z == 0 ||
      kernel.shared_bytes > 64 << 10) {
    return nullptr;
  }
  const auto* callee = static_cast<Function>(kernel.function);
  emulator::LaunchConfig config;
  config.grid = {kernel.grid.x, kernel.grid.y, kernel.grid.z};
  config.block = {kernel.block.x, kernel.block.y, kernel.block.z};
  config.shared_bytes = kernel.shared_bytes;
  const std::vector<uint64_t> offsets = callee->function->ParameterOffsets();
  for (size_t i = 0; i < callee->function->parameters.size(); ++i) {
    config.parameters.resize(offsets[i]);
    config.parameters.append(static_cast<const char*>(kernel.parameters[i]),
                             callee->function->parameters[i].bytes);
  }
  return [this, callee, config] {
    if (!IsLoaded(*this, callee)) {
      Refuse("a launch", "that its module is still loaded");
      return;
    }
    Trace(absl::StrCat(std::string(callee->function->name), " x", config.grid[0]));
    emulator::AddressSpace& visible = callee->machine->memory();
    for (const auto& [address, region] : memory.regions()) visible.Map(region);
    int64_t steps = kStepsPerLaunch;
    const auto stop = callee->machine->Launch(*callee->function, config, steps);
    for (const auto& [address, region] : memory.regions()) visible.Unmap(address);
    nanoseconds += kLaunchNanoseconds + static_cast<double>(kStepsPerLaunch - steps);
    if (stop) Fault(stop->message);
  };
}

Error hipModuleLoadData(Module* module, const void* image) {
  KG_ENTER();
  auto machine = emulator::Machine::Load(static_cast<const char*>(image), state.context);
  if (!machine.ok()) return Error::kInvalidImage;
  *module = state.modules.Add({*std::move(machine), {}});
  return Error::kSuccess;
}

Error hipModuleUnload(Module module) {
  KG_ENTER();
  KG_DEMAND(state.queue.empty() && state.modules.Remove(module));
  return Error::kSuccess;
}

Error hipModuleGetFunction(Function* function, Module module, const char* name) {
  KG_ENTER();
  KG_DEMAND(state.modules.Has(module));
  const emulator::Function* found = module->machine->module().FindFunction(name);
  if (found == nullptr || !found->is_kernel) return Error::kNotFound;
  *function = &(module->functions[name] = {module->machine.get(), found});
  return Error::kSuccess;
}

Error hipModuleGetGlobal(void** address, size_t* bytes, Module module, const char* name) {
  KG_ENTER();
  KG_DEMAND(state.modules.Has(module) && address != nullptr && bytes != nullptr);
  const emulator::Variable* found = module->machine->module().FindVariable(name);
  if (found == nullptr) return Error::kNotFound;
  *address = AsPointer(module->machine->AddressOf(name).value_or(0));
  *bytes = found->bytes;
  return Error::kSuccess;
}

Error hipModuleLaunchKernel(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, Stream stream, void** parameters, void** extra) {
  KG_ENTER();
  Work launch = state.Launch({{block_x, block_y, block_z},
                              extra,
                              function,
                              {grid_x, grid_y, grid_z},
                              parameters,
                              shared_bytes});
  KG_DEMAND(launch != nullptr && (stream == nullptr || state.streams.Has(stream)));
  state.queue.push_back(std::move(launch));
  return Error::kSuccess;
}

Error hipStreamCreate(Stream* stream) {
  KG_ENTER();
  *stream = state.streams.Add({});
  return Error::kSuccess;
}

Error hipEventCreate(Event* event) {
  KG_ENTER();
  *event = state.events.Add({});
  return Error::kSuccess;
}

Error hipEventRecord(Event event, Stream stream) {
  KG_ENTER();
  KG_DEMAND(state.events.Has(event) && state.streams.Has(stream));
  event->queued = true;
  state.queue.emplace_back([&state, event] {
    state.Trace("event");
    *event = {false, state.nanoseconds};
  });
  return Error::kSuccess;
}

Error hipEventQuery(Event event) {
  KG_ENTER();
  KG_DEMAND(state.events.Has(event));
  return event->queued ? Error::kNotReady : Error::kSuccess;
}

Error hipEventElapsedTime(float* milliseconds, Event start, Event stop) {
  KG_ENTER();
  KG_DEMAND(state.events.Has(start) && state.events.Has(stop));
  if (start->queued || stop->queued) return Error::kNotReady;
  KG_DEMAND(start->nanoseconds && stop->nanoseconds);
  *milliseconds = static_cast<float>((*stop->nanoseconds - *start->nanoseconds) / 1e6);
  return Error::kSuccess;
}

}  // namespace kernelgate::hip
