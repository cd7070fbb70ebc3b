#include "compiler/recorder.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "compiler/entry_point.h"
#include "compiler/occupancy.h"
#include "devices/plan.h"
#include "devices/target.h"

namespace kernelgate {
namespace {

using emulator::Function;
using emulator::Stop;
using worker::Plan;

constexpr uint64_t kHeapAddress = 0x6000'0000'0000;
constexpr uint64_t kMaxHeapBytes = 256 << 20;
constexpr uint64_t kMaxRecordedBytes = 2 << 20;  // For one plan.

uint64_t Refuse(emulator::HostCall& call, std::string message) {
  call.Halt(Stop::kFault, std::move(message));
  return 0;
}

void SetExtent(worker::Extent& extent, const emulator::Extent& sizes) {
  extent.set_x(sizes[0]);
  extent.set_y(sizes[1]);
  extent.set_z(sizes[2]);
}

}  // namespace

Recorder::Recorder(emulator::Machine& machine, const worker::Target& target,
                   const std::map<std::string, KernelResources>& resources)
    : machine_(machine), target_(target), resources_(resources) {
  machine_.memory().Map({"device memory", kArenaAddress, kArenaBytes, nullptr, false});
}

Recorder::~Recorder() {
  for (const auto& [address, bytes] : heap_) machine_.memory().Unmap(address);
}

std::optional<uint64_t> Recorder::Handle(Call& call) {
  static constexpr std::pair<std::string_view, uint64_t (Recorder::*)(Call&)> kHooks[] = {
      // What <<<...>>> compiles to.
      {"__cudaCDP2GetParameterBufferV2", &Recorder::BeginLaunch},
      {"__cudaCDP2LaunchDeviceV2", &Recorder::FinishLaunch},
      {"__kg_set_launch_attributes", &Recorder::SetLaunchAttributes},
      {"__kg_parameter_offset", &Recorder::ParameterOffset},
      {"__kg_allocate", &Recorder::AllocateDevice},
      {"__kg_memset", &Recorder::Memset},
      {"__kg_copy", &Recorder::Copy},
      {"__kg_variable", &Recorder::ExposeVariable},
      {"__kg_set_function_attribute", &Recorder::SetFunctionAttribute},
      {"__kg_function_attribute", &Recorder::GetFunctionAttribute},
      {"__kg_device_attribute", &Recorder::GetDeviceAttribute},
      {"__kg_occupancy", &Recorder::Occupancy}};
  for (const auto& [name, hook] : kHooks) {
    if (name == call.name()) return (this->*hook)(call);
  }
  if (call.name() == "malloc") return AllocateHost(call, call.Argument(0));
  if (call.name() == "free") return 0;
  if (call.name() == "__kg_describe_device") {
    call.Write(call.Argument(0), {target_.name().c_str(), target_.name().size() + 1});
    return target_.memory_bytes();
  }
  if (call.name() == "__kg_exit") {
    return Refuse(call, absl::StrCat("solve called exit(", call.Argument<int>(0), ")"));
  }
  if (call.name() == "__kg_unsupported") {
    call.Halt(Stop::kUnsupported, call.ReadString(call.Argument(0)) + " cannot be recorded");
    return 0;
  }
  if (const std::optional<uint64_t> result = HandleOrdering(call)) return result;
  // The rest of the runtime, and the driver's API, are valid but cannot be recorded.
  const bool is_driver = call.name().size() > 2 && call.name().starts_with("cu") &&
                         absl::ascii_isupper(call.name()[2]);
  if (is_driver || call.name().starts_with("__cuda")) return std::nullopt;
  return Refuse(call, absl::StrCat("`", Demangle(std::string(call.name())), "` is not defined"));
}

std::optional<uint64_t> Recorder::HandleOrdering(Call& call) {
  if (call.name() == "__kg_create_stream") return order_.CreateStream(call.Argument<int>(0) != 0);
  if (call.name() == "__kg_create_event") return order_.CreateEvent();
  if (call.name() == "__kg_record_event") {
    order_.RecordEvent(call.Argument(0), call.Argument(1));
  } else if (call.name() == "__kg_wait_for_event") {
    order_.WaitForEvent(call.Argument(0), call.Argument(1));
  } else if (call.name() == "__kg_synchronize_stream") {
    order_.SynchronizeStream(call.Argument(0));
  } else if (call.name() == "__kg_synchronize_event") {
    order_.SynchronizeEvent(call.Argument(0));
  } else if (call.name() == "__kg_synchronize_device") {
    order_.SynchronizeDevice();
  } else {
    return std::nullopt;
  }
  return 0;
}

uint64_t Recorder::AllocateHost(Call& call, uint64_t bytes) {
  if (heap_bytes_ > kMaxHeapBytes || bytes > kMaxHeapBytes - heap_bytes_) {
    return Refuse(call, "solve allocates more than the limit of 256 MiB of host memory");
  }
  const uint64_t address = kHeapAddress + heap_bytes_;
  heap_bytes_ += RoundUp(bytes + 1, kBufferAlignment);
  std::string& block = heap_[address] = std::string(bytes, '\0');
  machine_.memory().Map(
      {"a host allocation", address, bytes, reinterpret_cast<std::byte*>(block.data()), true});
  return address;
}

uint64_t Recorder::AllocateDevice(Call& call) {
  const uint64_t bytes = call.Argument(0);
  if (bytes == 0) return 0;
  if (plan_.scratch_bytes_size() == kScratchSlots || bytes > kMaxScratchBytes) {
    return Refuse(call, absl::StrCat("solve may make ", kScratchSlots, " allocations, of ",
                                     kMaxScratchBytes >> 30, " GiB in all"));
  }
  plan_.add_scratch_bytes(bytes);
  return BufferAddress(kArgumentSlots + plan_.scratch_bytes_size() - 1, bytes);
}

void Recorder::AddStep(Call& call, uint64_t stream, Plan::Step step) {
  if (plan_.steps_size() == kMaxPlanSteps) {
    Refuse(call, absl::StrCat("solve may make ", kMaxPlanSteps, " launches, memsets and copies"));
    return;
  }
  for (const uint32_t earlier : order_.AddStep(stream)) step.add_after(earlier);
  recorded_bytes_ += step.ByteSizeLong();
  *plan_.add_steps() = std::move(step);
  if (recorded_bytes_ > kMaxRecordedBytes) {
    Refuse(call, "solve's launches, with their parameters and host data, may take 2 MiB");
  }
}

uint64_t Recorder::Memset(Call& call) {
  Plan::Step step;
  step.mutable_memset()->set_address(call.Argument(0));
  step.mutable_memset()->set_value(call.Argument<uint8_t>(1));
  step.mutable_memset()->set_bytes(call.Argument(2));
  if (step.memset().bytes() > 0) AddStep(call, call.Argument(3), std::move(step));
  return 0;
}

bool Recorder::IsOnDevice(uint64_t address) const {
  for (const Plan::Variable& variable : plan_.variables()) {
    if (address - variable.address() < variable.bytes()) return true;
  }
  return InArena(address);
}

uint64_t Recorder::Copy(Call& call) {
  const uint64_t destination = call.Argument(0);
  const uint64_t source = call.Argument(1);
  const uint64_t bytes = call.Argument(2);
  if (bytes == 0) return 0;
  if (!IsOnDevice(destination)) {
    if (IsOnDevice(source)) {
      return Refuse(call,
                    "solve copies device data to the host, but it is recorded before any data "
                    "exists; read the data in a kernel, and size launches from the dimensions");
    }
    call.Write(destination, call.Read(source, bytes));
    return 0;
  }
  Plan::Step step;
  Plan::Copy& copy = *step.mutable_copy();
  copy.set_destination(destination);
  copy.set_bytes(bytes);
  if (IsOnDevice(source)) {
    copy.set_source(source);
  } else {
    copy.set_data(std::string(call.Read(source, bytes)));
  }
  AddStep(call, call.Argument(3), std::move(step));
  return 0;
}

uint64_t Recorder::ExposeVariable(Call& call) {
  const uint64_t address = call.Argument(0);
  const emulator::AddressSpace::Region* region = machine_.memory().Find(address, 1);
  if (region == nullptr || machine_.AddressOf(region->name) != address) {
    return Refuse(call, "the symbol is not a __device__ or __constant__ variable");
  }
  if (!IsOnDevice(address)) {
    Plan::Variable& variable = *plan_.add_variables();
    variable.set_name(region->name);
    variable.set_address(address);
    variable.set_bytes(region->bytes);
  }
  return address;
}

const Function* Recorder::KernelArgument(Call& call) {
  const Function* function = machine_.FunctionAt(call.Argument(0));
  if (function != nullptr && function->is_kernel && function->name != kEntryPoint) return function;
  Refuse(call, "a pointer that should name a __global__ function does not");
  return nullptr;
}

KernelResources Recorder::ResourcesOf(const Function& kernel) const {
  const auto found = resources_.find(std::string(kernel.name));
  return found == resources_.end() ? KernelResources() : found->second;
}

uint64_t Recorder::MaxThreads(const Function& kernel) const {
  uint64_t threads = Attribute(target_, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  const uint64_t bound = kernel.max_threads != 0 ? kernel.max_threads : threads;
  while (threads > 0 && BlocksPerMultiprocessor(target_, ResourcesOf(kernel), threads, 0) == 0) {
    threads -= emulator::kWarpSize;
  }
  // No size at all fits only on a chip that the calculator does not know.
  return threads == 0 ? bound : std::min(threads, bound);
}

uint64_t Recorder::MaxDynamicSharedBytes(const Function& kernel) {
  const std::map<int32_t, int32_t>& attributes = function_attributes_[&kernel];
  const auto raised = attributes.find(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  if (raised != attributes.end()) return raised->second;
  const uint64_t usual = Attribute(target_, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return usual - std::min(usual, ResourcesOf(kernel).static_shared_bytes);
}

uint64_t Recorder::BeginLaunch(Call& call) {
  const Function* kernel = KernelArgument(call);
  if (kernel == nullptr) return 0;
  Launch launch = std::exchange(next_attributes_, {});
  launch.set_kernel(std::string(kernel->name));
  launch.set_readable_name(Demangle(launch.kernel()).substr(0, 80));
  SetExtent(*launch.mutable_grid(), call.Argument<emulator::Extent>(1));
  SetExtent(*launch.mutable_block(), call.Argument<emulator::Extent>(2));
  launch.set_shared_bytes(call.Argument<uint32_t>(3));
  launch.mutable_function_attributes()->insert(function_attributes_[kernel].begin(),
                                               function_attributes_[kernel].end());

  const std::string prefix = absl::StrCat("cannot launch `", launch.readable_name(), "`: ");
  if (Volume(launch.block()) > MaxThreads(*kernel)) {
    return Refuse(call, absl::StrCat(prefix, "its block has ", Volume(launch.block()),
                                     " threads, and the device, its registers and its launch "
                                     "bounds allow ",
                                     MaxThreads(*kernel)));
  }
  if (launch.shared_bytes() > MaxDynamicSharedBytes(*kernel)) {
    return Refuse(call, absl::StrCat(prefix, "it asks for ", launch.shared_bytes(),
                                     " bytes of dynamic shared memory and may have ",
                                     MaxDynamicSharedBytes(*kernel),
                                     "; cudaFuncSetAttribute raises the limit"));
  }
  const uint64_t parameters = AllocateHost(call, kernel->ParameterOffsets().back());
  if (parameters != 0) pending_[parameters] = std::move(launch);
  return parameters;
}

uint64_t Recorder::FinishLaunch(Call& call) {
  auto pending = pending_.extract(call.Argument(0));
  if (pending.empty()) return Refuse(call, "a launch was finished that was never begun");
  Plan::Step step;
  *step.mutable_launch() = std::move(pending.mapped());
  step.mutable_launch()->set_parameters(heap_[pending.key()]);
  AddStep(call, call.Argument(1), std::move(step));
  return 0;
}

uint64_t Recorder::SetLaunchAttributes(Call& call) {
  next_attributes_.set_cooperative(call.Argument<int>(0) != 0);
  SetExtent(*next_attributes_.mutable_cluster(), call.Argument<emulator::Extent>(1));
  return 0;
}

// The offset in the low half and the size in the high half, or 0 past the last parameter.
uint64_t Recorder::ParameterOffset(Call& call) {
  const Function* kernel = KernelArgument(call);
  const auto index = call.Argument<uint32_t>(1);
  if (kernel == nullptr || index >= kernel->parameters.size()) return 0;
  return kernel->parameters[index].bytes << 32 | kernel->ParameterOffsets()[index];
}

uint64_t Recorder::SetFunctionAttribute(Call& call) {
  const Function* kernel = KernelArgument(call);
  if (kernel == nullptr) return 0;
  const int attribute = call.Argument<int>(1);
  const int value = call.Argument<int>(2);
  const uint64_t room = Attribute(target_, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                        ResourcesOf(*kernel).static_shared_bytes;
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
      static_cast<uint64_t>(value) > room) {
    return Refuse(call, absl::StrCat("cudaFuncSetAttribute asks for ", value,
                                     " bytes of dynamic shared memory; there is room for ", room));
  }
  function_attributes_[kernel][attribute] = value;
  return 0;
}

uint64_t Recorder::GetFunctionAttribute(Call& call) {
  const Function* kernel = KernelArgument(call);
  if (kernel == nullptr) return 0;
  switch (call.Argument<int>(1)) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return MaxThreads(*kernel);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return ResourcesOf(*kernel).static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return ResourcesOf(*kernel).registers;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return MaxDynamicSharedBytes(*kernel);
    default:
      return 0;
  }
}

uint64_t Recorder::GetDeviceAttribute(Call& call) {
  const auto found = target_.attributes().find(call.Argument<int>(0));
  return found == target_.attributes().end() ? 0 : found->second;
}

uint64_t Recorder::Occupancy(Call& call) {
  const Function* kernel = KernelArgument(call);
  if (kernel == nullptr || call.Argument(2) > MaxDynamicSharedBytes(*kernel)) return 0;
  return BlocksPerMultiprocessor(target_, ResourcesOf(*kernel), call.Argument<uint32_t>(1),
                                 call.Argument(2));
}

}  // namespace kernelgate
