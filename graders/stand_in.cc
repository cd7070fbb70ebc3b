#include "graders/stand_in.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/harness.h"

namespace kernelgate {
namespace {

using Buffer = v1::TaskDefinition::Buffer;

constexpr uint64_t kSurveyBytes = abi::kMaxSites * sizeof(abi::Site);
constexpr int kTf32Bits = 10;
constexpr int kFp8Bits = 3;

// The precision one step below what the input needs to have. An fp32 input of a task whose outputs
// are all narrow needs no more than they have.
int NarrowerBits(const Task& task, const Buffer& input) {
  const auto& outputs = task.definition.outputs();
  const bool wide_output = std::any_of(outputs.begin(), outputs.end(), [](const Buffer& output) {
    return InfoOf(output.type()).bytes == 4;
  });
  return input.type() == v1::F32 && wide_output ? kTf32Bits : kFp8Bits;
}

std::vector<Behaviour> BufferMutants(const Task& task) {
  std::vector<Behaviour> mutants;
  const std::vector<BufferShape> shapes = task.Buffers(task.TimedProblem(0));
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Buffer& buffer = *shapes[i].definition;
    const auto spoil = [&](const char* name, abi::Store how) {
      mutants.push_back({.name = name + buffer.name(), .spoiled_output = i, .spoiling = how});
    };
    if (shapes[i].is_output) {
      spoil("writes zeros to ", abi::Store::kZeros);
      spoil("writes a constant to ", abi::Store::kConstant);
      if (buffer.type() == v1::FP8 && !buffer.exact()) spoil("truncates ", abi::Store::kTruncated);
    }
    if (shapes[i].is_generated() && (buffer.type() == v1::BF16 || buffer.type() == v1::F32)) {
      const char* type = NarrowerBits(task, buffer) == kTf32Bits ? "tf32" : "fp8";
      mutants.push_back(
          {.name = absl::StrCat("reads ", buffer.name(), " as ", type), .narrowed_input = i});
    }
  }
  return mutants;
}

}  // namespace

absl::StatusOr<std::unique_ptr<StandIn>> StandIn::Create(Device& device, const worker::Code& code) {
  std::unique_ptr<StandIn> stand_in(new StandIn(device));
  KG_ASSIGN_OR_RETURN(stand_in->program_, device.Load(code));
  KG_ASSIGN_OR_RETURN(stand_in->survey_,
                      device.Allocate(RoundUp(kSurveyBytes, device.granularity())));
  KG_RETURN_IF_ERROR(device.Fill(stand_in->survey_->address(), kSurveyBytes, 0));
  return stand_in;
}

void StandIn::Become(Behaviour behaviour) {
  behaviour_ = std::move(behaviour);
  is_narrowed_ = false;
}

absl::StatusOr<uint64_t> StandIn::Narrow(const Stages& stages, size_t buffer, uint64_t address) {
  const BufferShape& shape = stages.shapes()[buffer];
  if (narrowed_ == nullptr || narrowed_->bytes() < shape.bytes()) {
    narrowed_.reset();
    KG_ASSIGN_OR_RETURN(narrowed_, device_.Allocate(RoundUp(shape.bytes(), device_.granularity())));
  }
  if (!std::exchange(is_narrowed_, true)) {
    KG_RETURN_IF_ERROR(stages.workbench().Launch(
        *program_, "kg_narrow", Team::kThread, shape.elements,
        PackWords(address, narrowed_->address(), shape.definition->type(), shape.elements,
                  NarrowerBits(stages.task(), *shape.definition))));
  }
  return narrowed_->address();
}

absl::Status StandIn::Write(const Stages& stages, Addresses addresses, const RowGroup& group,
                            absl::Span<const int32_t> rows) {
  if (const std::optional<size_t> input = behaviour_.narrowed_input) {
    KG_ASSIGN_OR_RETURN(addresses.original[*input],
                        Narrow(stages, *input, addresses.original[*input]));
  }
  KG_ASSIGN_OR_RETURN(const Stages::Batch batch, stages.Reserve(group, rows));
  for (const int stage : group.stages) {
    KG_RETURN_IF_ERROR(
        program_->Launch("kg_control", 1, {},
                         PackWords(behaviour_.mutated_site, behaviour_.takes_roundings, stage,
                                   behaviour_.surveys ? survey_->address() : 0)));
    KG_RETURN_IF_ERROR(stages.Run(*program_, stage, addresses, batch, Team::kThread));
    // At once, since a later stage may read what was submitted.
    for (const RowGroup::Output& output : group.outputs) {
      if (output.stage != stage) continue;
      const bool spoiled = behaviour_.spoiled_output == output.buffer;
      KG_RETURN_IF_ERROR(stages.workbench().Launch(
          *program_, "kg_store", Team::kThread, batch.count * output.width,
          PackWords(batch.values[stage], addresses.shared[output.buffer],
                    stages.shapes()[output.buffer].definition->type(), output.width, batch.rows,
                    batch.count, spoiled ? behaviour_.spoiling : abi::Store::kResult)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Behaviour>> StandIn::Mutants(const Task& task) {
  std::vector<abi::Site> sites(abi::kMaxSites);
  KG_RETURN_IF_ERROR(device_.Download(sites.data(), survey_->address(), kSurveyBytes));
  std::sort(sites.begin(), sites.end(),
            [](const abi::Site& a, const abi::Site& b) { return a.key < b.key; });
  std::vector<Behaviour> mutants = BufferMutants(task);
  for (const abi::Site& site : sites) {
    if (site.key == 0) continue;
    const int stage = static_cast<int>(site.key >> 32) - 1;
    const std::string name = Printable(site.name);
    mutants.push_back(
        {.name = stage < 0 ? "leaves out " + name
                           : absl::StrCat(name, " at ", task.definition.stages(stage).name()),
         .mutated_site = site.key});
  }
  return mutants;
}

}  // namespace kernelgate
