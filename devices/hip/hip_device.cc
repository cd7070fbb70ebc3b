#include "devices/hip/hip_device.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "devices/code.h"
#include "devices/hip/chips.h"
#include "devices/hip/loaded_module.h"
#include "devices/hip/mapped_memory.h"
#include "devices/hip/rocm.h"
#include "devices/target.h"

namespace kernelgate {
namespace {

using hip::DeviceAttribute;

// What differs between cards of one architecture, or between versions of ROCm.
constexpr std::pair<DeviceAttribute, CUdevice_attribute> kQueriedAttributes[] = {
    {DeviceAttribute::kClockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    {DeviceAttribute::kL2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {DeviceAttribute::kMaxGridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {DeviceAttribute::kMaxGridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {DeviceAttribute::kMaxGridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {DeviceAttribute::kMemoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    {DeviceAttribute::kMemoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    {DeviceAttribute::kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {DeviceAttribute::kMaxSharedMemoryPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK}};

// Smaller pages would make a kernel pay for translations that hipMalloc's memory does not need.
constexpr size_t kLargePageBytes = 2 << 20;

class HipDevice : public Device {
 public:
  HipDevice(const hip::Runtime& runtime, std::filesystem::path library, TempDir temporary)
      : runtime_(runtime), library_(std::move(library)), temporary_(std::move(temporary)) {}

  absl::Status Describe(std::optional<uint64_t> cache_bytes) {
    hip::DeviceProperties properties = {};
    KG_RETURN_IF_ERROR(KG_HIP(runtime_, hipGetDevicePropertiesR0600, &properties, 0));
    const absl::string_view with_features = properties.architecture;
    const hip::Chip* chip = hip::Chip::Find(with_features.substr(0, with_features.find(':')));
    if (chip == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("the AMD GPU is a ", with_features, ", not a gfx90a or a gfx942"));
    }
    target_ = chip->Target();
    target_.set_name(properties.name[0] != '\0' ? properties.name : chip->architecture);
    target_.set_memory_bytes(properties.memory_bytes);
    for (const auto& [attribute, number] : kQueriedAttributes) {
      int& value = (*target_.mutable_attributes())[number];
      KG_RETURN_IF_ERROR(KG_HIP(runtime_, hipDeviceGetAttribute, &value, attribute, 0));
    }

    environment_.set_device_kind(v1::DEVICE_KIND_HIP);
    environment_.set_device(target_.name());
    environment_.set_architecture(target_.architecture());
    environment_.set_driver(absl::StrCat("HIP ", runtime_.version / hip::Version(1, 0), ".",
                                         runtime_.version / hip::Version(0, 1) % 100));
    KG_ASSIGN_OR_RETURN(*environment_.mutable_device_id(), runtime_.BusId());

    peaks_.bytes_per_second = chip->bytes_per_second;
    peaks_.operations_per_second = 1e3 * chip->operations_per_clock *
                                   Attribute(target_, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) *
                                   Attribute(target_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    peaks_.cache_bytes = cache_bytes.value_or(chip->cache_bytes);
    if (peaks_.operations_per_second == 0) {
      return absl::InternalError("the HIP runtime does not report the GPU's clock");
    }

    const hip::AllocationProperties allocation;
    KG_RETURN_IF_ERROR(KG_HIP(runtime_, hipMemGetAllocationGranularity, &granularity_, &allocation,
                              hip::Granularity::kRecommended));
    granularity_ = std::max(granularity_, kLargePageBytes);
    return absl::OkStatus();
  }

  const ipc::Target& target() const override { return target_; }
  v1::Environment environment() const override { return environment_; }
  std::optional<Peaks> peaks() const override { return peaks_; }
  uint64_t granularity() const override { return granularity_; }

  std::vector<std::string> Twins() const override {
    // The runtime numbers the cards in the order of the first of these that is set.
    const char* chosen = std::getenv("HIP_VISIBLE_DEVICES");
    if (chosen == nullptr || *chosen == '\0') chosen = std::getenv("CUDA_VISIBLE_DEVICES");
    const std::vector<std::string> names =
        absl::StrSplit(absl::NullSafeStringView(chosen), ',', absl::SkipEmpty());
    const auto model_of = [this](int ordinal) -> std::string {
      hip::DeviceProperties properties = {};
      if (!KG_HIP(runtime_, hipGetDevicePropertiesR0600, &properties, ordinal).ok()) return "";
      return absl::StrCat(properties.name, " ", properties.architecture);
    };
    std::vector<std::string> twins;
    int count = 0;
    runtime_.hipGetDeviceCount(&count);
    for (int ordinal = 1; ordinal < count; ++ordinal) {
      if (model_of(ordinal) != model_of(0)) continue;
      twins.push_back("HIP_VISIBLE_DEVICES=" +
                      (ordinal < std::ssize(names) ? names[ordinal] : absl::StrCat(ordinal)));
    }
    return twins;
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(uint64_t bytes) override {
    return hip::MappedMemory::Create(runtime_, bytes);
  }

  absl::StatusOr<std::unique_ptr<Program>> Load(const ipc::Code& code) override {
    KG_ASSIGN_OR_RETURN(const ipc::Module* module, OnlyModule(code));
    return hip::LoadedModule::Load(runtime_, *module);
  }

  absl::Status Fill(uint64_t address, uint64_t bytes, uint32_t word) override {
    return KG_HIP(runtime_, hipMemsetD32, hip::AsPointer(address), static_cast<int>(word),
                  bytes / sizeof word);
  }

  absl::Status Upload(uint64_t address, const void* data, uint64_t bytes) override {
    return KG_HIP(runtime_, hipMemcpy, hip::AsPointer(address), data, bytes,
                  hip::CopyKind::kHostToDevice);
  }

  absl::Status Download(void* data, uint64_t address, uint64_t bytes) override {
    return KG_HIP(runtime_, hipMemcpy, data, hip::AsPointer(address), bytes,
                  hip::CopyKind::kDeviceToHost);
  }

  absl::Status Synchronize() override { return KG_HIP(runtime_, hipDeviceSynchronize); }

  absl::StatusOr<std::unique_ptr<Runner>> StartRunner(const sandbox::Sandbox& sandbox,
                                                      const ipc::Code& harness) override {
    const std::filesystem::path folder = library_.parent_path();
    sandbox::Command command = sandbox.JobCommand("run-hip");
    command.arguments.push_back(absl::StrCat(static_cast<uint64_t>(peaks_.cache_bytes)));
    sandbox::Policy& policy = command.policy;
    policy.allow_device_driver = true;
    policy.readable.insert(policy.readable.end(), {folder, "/opt/amdgpu", "/usr/share/libdrm",
                                                   "/sys", "/proc/cpuinfo", "/proc/self"});
    // The runtime compiles its own copy and fill kernels as it starts, in temporary files.
    policy.writable = {"/dev/kfd", temporary_.path()};
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator("/dev/dri", error)) {
      if (entry.path().filename().native().starts_with("renderD")) {
        policy.writable.push_back(entry.path());
      }
    }
    // The jail does not let threads choose their processors. Newer runtimes that do not abort on a
    // fault can take seconds to notice it, which would look like a timeout.
    command.environment = {"LD_LIBRARY_PATH=" + folder.string(),
                           "TMPDIR=" + temporary_.path().string(),
                           "HSA_OVERRIDE_CPU_AFFINITY_DEBUG=0", "HIP_SKIP_ABORT_ON_GPU_ERROR=0"};
    for (const char* name : {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                             "GPU_DEVICE_ORDINAL"}) {
      if (const char* value = std::getenv(name)) {
        command.environment.push_back(absl::StrCat(name, "=", value));
      }
    }
    KG_ASSIGN_OR_RETURN(const ipc::Module* module, OnlyModule(harness));
    ipc::RunnerRequest::Start start;
    *start.mutable_harness() = *module;
    start.set_driver_library(library_);
    start.set_device_id(environment_.device_id());
    return StartJailedRunner(sandbox, std::move(command), std::move(start));
  }

 private:
  const hip::Runtime runtime_;
  const std::filesystem::path library_;
  const TempDir temporary_;
  ipc::Target target_;
  v1::Environment environment_;
  Peaks peaks_;
  size_t granularity_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenHipDevice(const std::filesystem::path& library,
                                                      std::optional<uint64_t> cache_bytes) {
  KG_ASSIGN_OR_RETURN(const hip::Runtime runtime, hip::Runtime::Open(library));
  KG_ASSIGN_OR_RETURN(TempDir temporary, TempDir::Create());
  auto device = std::make_unique<HipDevice>(runtime, library, std::move(temporary));
  KG_RETURN_IF_ERROR(device->Describe(cache_bytes));
  return device;
}

absl::StatusOr<std::unique_ptr<Device>> OpenHipDevice() {
  // Asked first, since the runtime takes long to load.
  if (!Exists("/dev/kfd")) return absl::UnavailableError("no AMD driver (/dev/kfd)");
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  absl::Status failure =
      absl::UnavailableError("no HIP runtime of ROCm 6 or later; set KERNELGATE_ROCM_HOME to one");
  bool was_asked = false;
  for (const hip::Rocm& rocm : hip::Rocm::FindAll(installation)) {
    if (rocm.major < 6) continue;
    absl::StatusOr<std::unique_ptr<Device>> device = OpenHipDevice(rocm.runtime);
    const absl::Status& status = device.status();
    if (!absl::IsUnavailable(status) && !absl::IsFailedPrecondition(status)) return device;
    if (!absl::IsFailedPrecondition(failure)) failure = status;
    was_asked |= status.message() == hip::kNoGpu;
  }
  // Every AMD display adapter has /dev/kfd too, and needs no ROCm.
  if (!was_asked && hip::Chip::IsInTopology("/sys/class/kfd/kfd/topology/nodes")) {
    return absl::FailedPreconditionError(failure.message());
  }
  return failure;
}

}  // namespace kernelgate
