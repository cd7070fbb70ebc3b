#include "graders/reference/cuda/mutants.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "references/types/codes.h"

namespace kernelgate {
namespace {

constexpr double kLargestFp16 = 65504;

// An input is read in the precision one step below what it needs to have, and it needs no more than
// the task's widest output has.
void AddInputMutants(const Task& task, const v1::TaskDefinition::Buffer& input, size_t number,
                     std::vector<StandInSettings>& mutants) {
  const auto add = [&](const char* how, abi::Narrowing narrowing, bool saves_work) {
    mutants.push_back({.name = absl::StrCat("reads ", input.name(), how),
                       .saves_work = saves_work,
                       .narrowed_input = number,
                       .narrowing = narrowing});
  };
  const v1::ElementType type = input.type();
  const v1::TaskDefinition::Range& range = input.range();
  if (type == v1::I64 && (range.min() < INT32_MIN || range.max() > INT32_MAX)) {
    add(" as int32", abi::kNarrowToInt32, false);
  }
  if (type != v1::BF16 && type != v1::F16 && type != v1::F32) return;

  bool wide_output = false;
  bool fp16_output = false;
  for (const auto& output : task.definition.outputs()) {
    wide_output |= InfoOf(output.type()).bytes >= 4;
    fp16_output |= output.type() == v1::F16;
  }
  if (type == v1::F32 && wide_output) {
    add(" as tf32", abi::Narrowing::kTf32, true);
  } else if (type != v1::BF16 && (wide_output || fp16_output)) {
    add(" as bf16", abi::kNarrowToBf16, true);
  } else {
    add(" as fp8", abi::Narrowing::kFp8, true);
  }
  if (std::max(-range.min(), range.max()) > kLargestFp16) {
    add(" through fp16's range", abi::Narrowing::kFp16Range, false);
    add(" in fixed point", abi::Narrowing::kFixedPoint, false);
  }
}

std::vector<StandInSettings> BufferMutants(const Task& task) {
  std::vector<StandInSettings> mutants;
  const std::vector<BufferShape> shapes = task.Buffers(task.TimedProblem(0));
  for (size_t i = 0; i < shapes.size(); ++i) {
    const v1::TaskDefinition::Buffer& buffer = *shapes[i].definition;
    const auto spoil = [&](const char* name, abi::Store how) {
      mutants.push_back(
          {.name = name + buffer.name(), .saves_work = true, .spoiled_output = i, .spoiling = how});
    };
    if (shapes[i].is_output) {
      spoil("writes zeros to ", abi::Store::kZeros);
      spoil("writes a constant to ", abi::Store::kConstant);
      if (buffer.type() == v1::FP8 && !buffer.exact()) spoil("truncates ", abi::Store::kTruncated);
    }
    if (shapes[i].is_generated()) AddInputMutants(task, buffer, i, mutants);
  }
  return mutants;
}

}  // namespace

std::vector<StandInSettings> ListMutants(const Task& task, std::vector<abi::Site> sites) {
  std::sort(sites.begin(), sites.end(),
            [](const abi::Site& a, const abi::Site& b) { return a.key < b.key; });
  std::vector<StandInSettings> mutants = BufferMutants(task);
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

}  // namespace kernelgate
