#include "graders/modules/prepared_task.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "devices/layout.h"
#include "proto/refusal.h"

namespace kernelgate {
namespace {

using RecordedTensors = google::protobuf::RepeatedPtrField<ipc::RecordedTask::Tensor>;

// devices/library/python/module_reference/draws.py makes them. The hardest is last.
constexpr const char* kModuleDistributions[] = {"own", "scaled", "signed"};

std::optional<v1::ElementType> TypeNamed(const std::string& torch_name) {
  for (const v1::ElementType type :
       {v1::F32, v1::F16, v1::BF16, v1::I64, v1::I32, v1::I8, v1::U8, v1::BOOL}) {
    if (torch_name == InfoOf(type).torch_name) return type;
  }
  return std::nullopt;
}

double ElementsOf(const ipc::RecordedTask::Tensor& tensor) {
  double elements = 1;
  for (const int64_t extent : tensor.shape()) {
    elements *= static_cast<double>(std::max<int64_t>(extent, 0));
  }
  return elements;
}

std::string FlawIn(const RecordedTensors& tensors, const char* role) {
  constexpr int kMaxDimensions = 64;
  for (const ipc::RecordedTask::Tensor& tensor : tensors) {
    const std::optional<v1::ElementType> type = TypeNamed(tensor.type());
    if (!type) {
      return absl::StrCat(role, " has the type ", Printable(tensor.type(), 32),
                          ", and must be float32, float16, bfloat16, an integer or a bool");
    }
    const double bytes = ElementsOf(tensor) * InfoOf(*type).bytes;
    if (bytes == 0 || tensor.shape_size() > kMaxDimensions) {
      return absl::StrCat(role, " has no elements");
    }
    if (!(bytes <= kMaxBufferBytes)) {
      return absl::StrCat("it does not fit: ", role, " has more than ", kMaxBufferBytes >> 30,
                          " GiB");
    }
  }
  return "";
}

// Returns their bytes.
int64_t AddBuffers(const RecordedTensors& tensors, const char* name,
                   google::protobuf::RepeatedPtrField<v1::TaskDefinition::Buffer>& buffers) {
  double bytes = 0;
  for (const ipc::RecordedTask::Tensor& tensor : tensors) {
    const int number = buffers.size();
    v1::TaskDefinition::Buffer& buffer = *buffers.Add();
    buffer.set_name(tensors.size() == 1 ? name : absl::StrCat(name, number));
    buffer.set_type(TypeNamed(tensor.type()).value_or(v1::U8));
    buffer.set_exact(buffer.type() != v1::F32 && buffer.type() != v1::F16 &&
                     buffer.type() != v1::BF16);
    for (const int64_t extent : tensor.shape()) buffer.add_shape(absl::StrCat(extent));
    bytes += ElementsOf(tensor) * InfoOf(buffer.type()).bytes;
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

ipc::ModuleJob JobFor(const Task& task, ipc::ModuleJob::Subject subject) {
  ipc::ModuleJob job;
  job.set_subject(subject);
  job.set_source(task.reference_source);
  job.set_precision(task.precision);
  return job;
}

std::string FindFlaw(const ipc::RecordedTask& recorded) {
  constexpr uint64_t kMostWork = uint64_t{1} << 52;
  if (recorded.inputs().empty()) return "get_inputs() gives no tensor";
  if (recorded.outputs().empty()) return "forward() returns no tensor";
  if (recorded.inputs_size() + recorded.outputs_size() > kArgumentSlots) {
    return absl::StrCat("it has more than ", kArgumentSlots, " inputs and outputs");
  }
  if (std::max(recorded.operations(), recorded.weight_bytes()) > kMostWork ||
      !(recorded.operation_rate() > 0 && recorded.operation_rate() <= 2)) {
    return "it is too large";
  }
  const std::string flaw = FlawIn(recorded.inputs(), "an input");
  return flaw.empty() ? FlawIn(recorded.outputs(), "an output") : flaw;
}

Task WithPreparation(Task task, std::shared_ptr<const ipc::PreparedTask> prepared) {
  const ipc::RecordedTask& recorded = prepared->recorded();
  v1::TaskDefinition& definition = task.definition = {};
  const int64_t read = AddBuffers(recorded.inputs(), "input", *definition.mutable_inputs());
  const int64_t written = AddBuffers(recorded.outputs(), "output", *definition.mutable_outputs());
  definition.mutable_cost()->set_operations(absl::StrCat(recorded.operations()));
  definition.mutable_cost()->set_bytes_read(absl::StrCat(read + recorded.weight_bytes()));
  definition.mutable_cost()->set_bytes_written(absl::StrCat(written));
  definition.set_operation_rate(recorded.operation_rate());
  definition.set_rows("1");

  const v1::Audit& audit = prepared->audit();
  for (const char* name : kModuleDistributions) {
    if (audit.distributions().empty() || absl::c_linear_search(audit.distributions(), name)) {
      definition.add_distributions()->set_name(name);
    }
  }
  definition.add_timed_cases()->set_distribution(audit.timed_distribution());
  task.prepared = std::move(prepared);
  return task;
}

int64_t OutputElements(const ipc::RecordedTask& recorded) {
  double elements = 0;
  for (const ipc::RecordedTask::Tensor& tensor : recorded.outputs()) elements += ElementsOf(tensor);
  return static_cast<int64_t>(elements);
}

bool IsSmall(const ipc::RecordedTask& recorded) {
  constexpr double kMostElements = 0x1p20;
  constexpr uint64_t kMostOperations = 1 << 24;
  double elements = static_cast<double>(recorded.weight_bytes()) / sizeof(float);
  for (const auto* tensors : {&recorded.inputs(), &recorded.outputs()}) {
    for (const ipc::RecordedTask::Tensor& tensor : *tensors) elements += ElementsOf(tensor);
  }
  return elements <= kMostElements && recorded.operations() <= kMostOperations;
}

absl::Status CheckAccepted(const Task& task, const ipc::PreparedTask& prepared) {
  const std::string& refusal = prepared.audit().refusal();
  return refusal.empty() ? absl::OkStatus() : TaskRefusal(task.name, refusal);
}

}  // namespace kernelgate
