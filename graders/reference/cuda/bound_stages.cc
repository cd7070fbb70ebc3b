#include "graders/reference/cuda/bound_stages.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/arithmetic.h"
#include "base/status_macros.h"
#include "devices/harness.h"
#include "graders/reference/mismatch.h"
#include "graders/timing/statistics.h"
#include "references/types/codes.h"

namespace kernelgate {
namespace {

static_assert(int{abi::kBf16} == v1::BF16 && int{abi::kF32} == v1::F32 &&
              int{abi::kI32} == v1::I32 && int{abi::kFp8} == v1::FP8 && int{abi::kI8} == v1::I8 &&
              int{abi::kU8} == v1::U8 && abi::kF16 == v1::F16 && abi::kI64 == v1::I64 &&
              abi::kBool == v1::BOOL);

// A reference of this many operations takes a few milliseconds.
constexpr double kCheapOperations = 0x1p33;

}  // namespace

BoundStages::BoundStages(TrustedLauncher& launcher, Program& program, const Task& task,
                         const v1::Problem& problem, const Buffers& buffers, RowWriter writer)
    : launcher_(launcher),
      program_(program),
      stages_(launcher, task, problem),
      writer_(std::move(writer)) {
  for (size_t i = 0; i < stages_.shapes().size(); ++i) {
    addresses_.shared.push_back(buffers.JudgeAddress(i));
  }
  addresses_.original = addresses_.shared;
}

absl::Status BoundStages::GenerateInputs(int64_t seed) {
  Device& device = launcher_.device();
  for (size_t i = 0; i < stages_.shapes().size(); ++i) {
    const BufferShape& shape = stages_.shapes()[i];
    if (!shape.is_generated()) continue;
    if (shape.is_output && !originals_.contains(i)) {
      KG_ASSIGN_OR_RETURN(auto copy, device.Allocate(RoundUp(shape.bytes(), device.granularity())));
      addresses_.original[i] = copy->address();
      originals_[i] = std::move(copy);
    }
    for (const uint64_t address : std::set{addresses_.shared[i], addresses_.original[i]}) {
      KG_RETURN_IF_ERROR(launcher_.Launch(
          program_, "kg_generate_" + shape.definition->name(), Team::kThread, shape.elements,
          stages_.Args(addresses_) + PackWords(seed, address, shape.elements)));
    }
  }
  return absl::OkStatus();
}

int64_t BoundStages::SampleSize(int number) const {
  const double operations = stages_.task().WorkOf(stages_.problem()).operations;
  const double cheap_share = kCheapOperations / std::max(operations, 1.0);
  if (cheap_share >= 1) return 0;
  const int64_t rows = stages_.groups().front().rows;
  const int64_t size =
      std::max(RowsToSample(number), static_cast<int64_t>(cheap_share * static_cast<double>(rows)));
  return size < rows ? size : 0;
}

absl::StatusOr<std::vector<int32_t>> BoundStages::ChooseRows(const RowGroup& group,
                                                             const v1::Trial& trial) {
  // Only the task's own rows are sampled.
  if (trial.sampled_rows() == 0 || &group != &stages_.groups().front()) {
    std::vector<int32_t> all(group.rows);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  std::vector<int32_t> rows =
      SampleRows(group.rows, trial.sampled_rows(),
                 trial.sample_seed() != 0 ? trial.sample_seed() : trial.seed());
  rows.insert(rows.end(), {0, static_cast<int32_t>(group.rows - 1)});
  // Whatever was left unwritten is found wherever it is.
  std::vector<PoisonSearch> searches;
  for (const RowGroup::Output& output : group.outputs) {
    const BufferShape& shape = stages_.shapes()[output.buffer];
    const uint64_t elements = shape.elements;
    searches.push_back(
        {addresses_.shared[output.buffer], elements, shape.bytes() / elements, true});
  }
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> found,
                      launcher_.Find(searches, PoisonFor(trial.seed())));
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] >= 0) rows.push_back(static_cast<int32_t>(found[i] / group.outputs[i].width));
  }
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

absl::StatusOr<Stages::Batch> BoundStages::Compute(const RowGroup& group,
                                                   absl::Span<const int32_t> rows) {
  KG_ASSIGN_OR_RETURN(const Stages::Batch batch, stages_.Reserve(group, rows));
  for (const int stage : group.stages) {
    KG_RETURN_IF_ERROR(stages_.Run(program_, stage, addresses_, batch, Team::kWarp));
  }
  return batch;
}

absl::Status BoundStages::Compare(const RowGroup::Output& output, const Stages::Batch& batch,
                                  absl::Span<const int32_t> rows, Comparison& comparison) {
  const v1::TaskDefinition::Buffer& buffer = *stages_.shapes()[output.buffer].definition;
  const size_t segments = CeilDiv(output.width, abi::kSegmentColumns);
  std::vector<abi::RowReport> reports(rows.size() * segments);
  const uint64_t expected = batch.values[output.stage];
  const auto parameters = [&](uint64_t actual, v1::ElementType type, uint64_t row_numbers) {
    return PackWords(expected, actual, type, buffer.exact(), output.width, row_numbers,
                     rows.size());
  };
  std::string compared = parameters(addresses_.shared[output.buffer], buffer.type(), batch.rows);
  if (IsExtendedType(buffer.type())) {
    // The harness cannot read this type, so it compares the differences with one row of zeros.
    KG_RETURN_IF_ERROR(launcher_.Launch(program_, "kg_difference", Team::kThread,
                                        batch.count * output.width, compared));
    compared = parameters(batch.zeros, v1::U8, batch.zeros);
  }
  KG_RETURN_IF_ERROR(launcher_.Launch(launcher_.harness(), "kg_compare", Team::kWarp,
                                      static_cast<int64_t>(reports.size()),
                                      compared + PackWords(batch.reports)));
  KG_RETURN_IF_ERROR(launcher_.device().Download(reports.data(), batch.reports,
                                                 reports.size() * sizeof(abi::RowReport)));
  for (size_t i = 0; i < rows.size(); ++i) {
    comparison.Add(rows[i], MergeSegments({&reports[i * segments], segments}));
  }
  return absl::OkStatus();
}

absl::StatusOr<Finding> BoundStages::Report(const RowGroup& group, const RowGroup::Output& output,
                                            const Comparison::Witness& witness, v1::Trial& trial) {
  KG_ASSIGN_OR_RETURN(const Stages::Batch batch,
                      Compute(group, {static_cast<int32_t>(witness.row)}));
  abi::Expected expected = {};
  KG_RETURN_IF_ERROR(launcher_.device().Download(
      &expected, batch.values[output.stage] + witness.column * sizeof expected, sizeof expected));
  *trial.mutable_mismatch() = witness.mismatch;
  return ReportMismatch(launcher_.device(),
                        {stages_.shapes()[output.buffer], addresses_.shared[output.buffer],
                         witness.row * output.width + witness.column, expected},
                        trial);
}

absl::Status BoundStages::CheckGroup(const RowGroup& group, v1::Trial& trial, Finding& finding) {
  std::vector<Comparison> comparisons;
  for (const RowGroup::Output& output : group.outputs) {
    const BufferShape& shape = stages_.shapes()[output.buffer];
    if (output.width * group.rows != shape.elements) {
      return absl::InternalError("the reference's rows do not cover an output of " +
                                 stages_.task().name);
    }
    const std::string& independent = shape.definition->independent_errors();
    comparisons.emplace_back(output.width, independent.empty()
                                               ? output.width
                                               : Task::Evaluate(independent, stages_.problem()));
  }

  KG_ASSIGN_OR_RETURN(const std::vector<int32_t> rows, ChooseRows(group, trial));
  const size_t batch_rows = stages_.BatchRows(group);
  for (size_t first = 0; first < rows.size(); first += batch_rows) {
    const absl::Span<const int32_t> some = absl::MakeSpan(rows).subspan(first, batch_rows);
    if (writer_) KG_RETURN_IF_ERROR(writer_(stages_, addresses_, group, some));
    KG_ASSIGN_OR_RETURN(const Stages::Batch batch, Compute(group, some));
    for (size_t i = 0; i < comparisons.size(); ++i) {
      KG_RETURN_IF_ERROR(Compare(group.outputs[i], batch, some, comparisons[i]));
    }
  }

  for (size_t i = 0; i < comparisons.size(); ++i) {
    const Comparison& comparison = comparisons[i];
    trial.set_checked_elements(trial.checked_elements() + comparison.checked_elements());
    trial.set_output_elements(trial.output_elements() + group.outputs[i].width * group.rows);
    trial.set_max_error(std::max(trial.max_error(), comparison.max_error()));
    trial.set_rms_error(std::max(trial.rms_error(), comparison.rms_error()));
    trial.set_tolerance_share(std::max(trial.tolerance_share(), comparison.tolerance_share()));
    const std::optional<Comparison::Witness> witness = comparison.Judge();
    if (!witness || finding) continue;
    KG_ASSIGN_OR_RETURN(finding, Report(group, group.outputs[i], *witness, trial));
  }
  return absl::OkStatus();
}

absl::StatusOr<Finding> BoundStages::Check(v1::Trial& trial) {
  Finding finding;
  trial.set_rows(stages_.groups().front().rows);
  for (const RowGroup& group : stages_.groups()) {
    if (!group.outputs.empty()) KG_RETURN_IF_ERROR(CheckGroup(group, trial, finding));
  }
  return finding;
}

}  // namespace kernelgate
