#include "graders/reference/stand_in.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/harness.h"

namespace kernelgate {
namespace {

using Buffer = v1::TaskDefinition::Buffer;

constexpr uint64_t kSurveyBytes = abi::kMaxSites * sizeof(abi::Site);
constexpr double kLargestFp16 = 65504;

// What each of kg_extremes's threads has seen.
struct Extremes {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
};
constexpr int64_t kExtremeFinders = 1 << 15;
constexpr uint64_t kExtremesBytes = kExtremeFinders * sizeof(Extremes);

// An input is read in the precision one step below what it needs to have. An fp32 input of a task
// whose outputs are all narrow needs no more than they have.
void AddInputMutants(const Task& task, const Buffer& input, size_t number,
                     std::vector<Behaviour>& mutants) {
  const auto add = [&](const char* how, abi::Narrowing narrowing, bool saves_work) {
    mutants.push_back({.name = absl::StrCat("reads ", input.name(), how),
                       .saves_work = saves_work,
                       .narrowed_input = number,
                       .narrowing = narrowing});
  };
  const auto& outputs = task.definition.outputs();
  const bool wide_output = std::any_of(outputs.begin(), outputs.end(), [](const Buffer& output) {
    return InfoOf(output.type()).bytes == 4;
  });
  if (input.type() == v1::F32 && wide_output) {
    add(" as tf32", abi::Narrowing::kTf32, true);
  } else {
    add(" as fp8", abi::Narrowing::kFp8, true);
  }
  if (std::max(-input.range().min(), input.range().max()) > kLargestFp16) {
    add(" through fp16's range", abi::Narrowing::kFp16Range, false);
    add(" in fixed point", abi::Narrowing::kFixedPoint, false);
  }
}

std::vector<Behaviour> BufferMutants(const Task& task) {
  std::vector<Behaviour> mutants;
  const std::vector<BufferShape> shapes = task.Buffers(task.TimedProblem(0));
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Buffer& buffer = *shapes[i].definition;
    const auto spoil = [&](const char* name, abi::Store how) {
      mutants.push_back(
          {.name = name + buffer.name(), .saves_work = true, .spoiled_output = i, .spoiling = how});
    };
    if (shapes[i].is_output) {
      spoil("writes zeros to ", abi::Store::kZeros);
      spoil("writes a constant to ", abi::Store::kConstant);
      if (buffer.type() == v1::FP8 && !buffer.exact()) spoil("truncates ", abi::Store::kTruncated);
    }
    if (shapes[i].is_generated() && (buffer.type() == v1::BF16 || buffer.type() == v1::F32)) {
      AddInputMutants(task, buffer, i, mutants);
    }
  }
  return mutants;
}

// To come near an end is to pass the middle of the range by a quarter of the way to it.
std::optional<std::string> RangeFault(const Buffer& input, double least, double greatest) {
  const v1::TaskDefinition::Range& range = input.range();
  const double margin = (range.max() - range.min()) * 3 / 8;
  const bool leaves = least < range.min() || greatest > range.max();
  if (!leaves && least <= range.min() + margin && greatest >= range.max() - margin) {
    return std::nullopt;
  }
  return absl::StrCat("`", input.name(), "` has values from ", least, " to ", greatest,
                      leaves ? ", which leave" : ", which stay far from an end of",
                      " its range of ", range.min(), " to ", range.max());
}

}  // namespace

absl::StatusOr<std::unique_ptr<StandIn>> StandIn::Create(Device& device, const ipc::Code& code) {
  std::unique_ptr<StandIn> stand_in(new StandIn(device));
  KG_ASSIGN_OR_RETURN(stand_in->program_, device.Load(code));
  KG_ASSIGN_OR_RETURN(stand_in->survey_,
                      device.Allocate(RoundUp(kSurveyBytes, device.granularity())));
  KG_RETURN_IF_ERROR(device.Fill(stand_in->survey_->address(), kSurveyBytes, 0));
  return stand_in;
}

void StandIn::Become(Behaviour behaviour) {
  behaviour_ = std::move(behaviour);
  has_read_inputs_ = false;
}

absl::StatusOr<uint64_t> StandIn::Narrow(const Stages& stages, size_t buffer, uint64_t address) {
  const BufferShape& shape = stages.shapes()[buffer];
  if (narrowed_ == nullptr || narrowed_->bytes() < shape.bytes()) {
    narrowed_.reset();
    KG_ASSIGN_OR_RETURN(narrowed_, device_.Allocate(RoundUp(shape.bytes(), device_.granularity())));
  }
  if (!std::exchange(has_read_inputs_, true)) {
    KG_RETURN_IF_ERROR(
        stages.launcher().Launch(*program_, "kg_narrow", Team::kThread, shape.elements,
                                 PackWords(address, narrowed_->address(), shape.definition->type(),
                                           shape.elements, behaviour_.narrowing)));
  }
  return narrowed_->address();
}

absl::Status StandIn::SurveyInputs(const Stages& stages, const Addresses& addresses) {
  if (std::exchange(has_read_inputs_, true)) return absl::OkStatus();
  for (size_t i = 0; i < stages.shapes().size(); ++i) {
    const BufferShape& shape = stages.shapes()[i];
    if (!shape.definition->has_range()) continue;
    if (!extremes_.contains(i)) {
      const std::vector<Extremes> none(kExtremeFinders);
      KG_ASSIGN_OR_RETURN(auto memory,
                          device_.Allocate(RoundUp(kExtremesBytes, device_.granularity())));
      KG_RETURN_IF_ERROR(device_.Upload(memory->address(), none.data(), kExtremesBytes));
      extremes_[i] = std::move(memory);
    }
    KG_RETURN_IF_ERROR(
        stages.launcher().Launch(*program_, "kg_extremes", Team::kThread, kExtremeFinders,
                                 PackWords(addresses.original[i], shape.definition->type(),
                                           shape.elements, extremes_[i]->address())));
  }
  return absl::OkStatus();
}

absl::Status StandIn::Write(const Stages& stages, Addresses addresses, const RowGroup& group,
                            absl::Span<const int32_t> rows) {
  if (behaviour_.surveys) KG_RETURN_IF_ERROR(SurveyInputs(stages, addresses));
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
      KG_RETURN_IF_ERROR(stages.launcher().Launch(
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
         .saves_work = site.saves_work != 0,
         .mutated_site = site.key});
  }
  return mutants;
}

absl::StatusOr<std::vector<std::string>> StandIn::InputFaults(const Task& task) {
  const std::vector<BufferShape> shapes = task.Buffers(task.TimedProblem(0));
  std::vector<std::string> faults;
  std::vector<Extremes> seen(kExtremeFinders);
  for (const auto& [buffer, memory] : extremes_) {
    KG_RETURN_IF_ERROR(device_.Download(seen.data(), memory->address(), kExtremesBytes));
    Extremes all;
    for (const Extremes& one : seen) {
      all = {std::min(all.least, one.least), std::max(all.greatest, one.greatest)};
    }
    if (auto fault = RangeFault(*shapes[buffer].definition, all.least, all.greatest)) {
      faults.push_back(*std::move(fault));
    }
  }
  return faults;
}

}  // namespace kernelgate
