#include "graders/reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "base/arithmetic.h"
#include "base/status_macros.h"
#include "devices/harness.h"
#include "graders/reference_source.h"
#include "graders/statistics.h"

namespace kernelgate {
namespace {

using Stage = v1::TaskDefinition::Stage;

static_assert(int{abi::kBf16} == v1::BF16 && int{abi::kF32} == v1::F32 &&
              int{abi::kI32} == v1::I32);

// A reference of this many operations takes a few milliseconds.
constexpr double kCheapOperations = 0x1p33;
constexpr int64_t kBatchBytes = 256 << 20;

double Decode(v1::ElementType type, uint32_t bits) {
  if (type == v1::I32) return static_cast<int32_t>(bits);
  return std::bit_cast<float>(type == v1::BF16 ? bits << 16 : bits);
}

}  // namespace

Reference::Reference(Workbench& workbench, Program& program, const Task& task,
                     const v1::Problem& problem, const Buffers& buffers)
    : workbench_(workbench),
      program_(program),
      task_(task),
      problem_(problem),
      buffers_(buffers),
      shapes_(task.Buffers(problem)),
      rows_(Task::Evaluate(task.definition.rows(), problem)) {
  std::vector<uint64_t> inputs;
  for (size_t i = 0; i < shapes_.size() && !shapes_[i].is_output; ++i) {
    inputs.push_back(buffers.JudgeAddress(i));
  }
  args_ = PackArgs(task, problem, inputs);
  for (const Stage& stage : task.definition.stages()) {
    for (size_t i = inputs.size(); i < shapes_.size(); ++i) {
      if (shapes_[i].definition->name() == stage.name()) outputs_.push_back({i, widths_.size()});
    }
    widths_.push_back(Task::Evaluate(stage.width(), problem));
  }
}

absl::Status Reference::GenerateInputs(int64_t seed) {
  for (size_t i = 0; i < shapes_.size() && !shapes_[i].is_output; ++i) {
    const int64_t elements = shapes_[i].elements;
    KG_RETURN_IF_ERROR(
        workbench_.Launch(program_, "kg_generate_" + shapes_[i].definition->name(), Team::kThread,
                          elements, args_ + PackWords(seed, buffers_.JudgeAddress(i), elements)));
  }
  return absl::OkStatus();
}

int64_t Reference::SampleSize(int number) const {
  const double cheap_share = kCheapOperations / std::max(task_.WorkOf(problem_).operations, 1.0);
  if (cheap_share >= 1) return 0;
  const int64_t size = std::max(RowsToSample(number),
                                static_cast<int64_t>(cheap_share * static_cast<double>(rows_)));
  return size < rows_ ? size : 0;
}

absl::StatusOr<std::vector<int32_t>> Reference::ChooseRows(const v1::Trial& trial) {
  std::vector<int32_t> all(rows_);
  std::iota(all.begin(), all.end(), 0);
  if (trial.sampled_rows() == 0) return all;

  std::vector<int32_t> rows = {all.front(), all.back()};
  std::sample(all.begin(), all.end(), std::back_inserter(rows), trial.sampled_rows(),
              std::mt19937_64(trial.seed()));
  // Whatever was left unwritten is found wherever it is.
  std::vector<PoisonSearch> searches;
  for (const Output& output : outputs_) {
    const BufferShape& shape = shapes_[output.buffer];
    const uint64_t elements = shape.elements;
    searches.push_back(
        {buffers_.JudgeAddress(output.buffer), elements, shape.bytes() / elements, true});
  }
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> found,
                      workbench_.Find(searches, PoisonFor(trial.seed())));
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] >= 0) rows.push_back(static_cast<int32_t>(found[i] / widths_[outputs_[i].stage]));
  }
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

absl::StatusOr<Reference::Batch> Reference::Compute(absl::Span<const int32_t> rows) {
  uint64_t bytes = 0;
  const auto reserve = [&](uint64_t for_each_row) {
    return std::exchange(bytes, bytes + RoundUp(rows.size() * for_each_row, 256));
  };
  Batch batch = {reserve(sizeof(int32_t)), reserve(sizeof(abi::RowReport)), {}};
  for (const int64_t width : widths_)
    batch.stages.push_back(reserve(width * sizeof(abi::Expected)));
  KG_ASSIGN_OR_RETURN(const uint64_t base, workbench_.Workspace(bytes));
  batch.rows += base;
  batch.reports += base;
  std::string stages;
  for (size_t i = 0; i < widths_.size(); ++i)
    stages += PackWords(batch.stages[i] += base, widths_[i]);

  Device& device = workbench_.device();
  KG_RETURN_IF_ERROR(device.Upload(batch.rows, rows.data(), rows.size() * sizeof(int32_t)));
  for (int i = 0; i < task_.definition.stages_size(); ++i) {
    const Stage& stage = task_.definition.stages(i);
    Team team = stage.form() == Stage::TEAM ? Team::kWarp : Team::kThread;
    int64_t items = widths_[i];
    if (stage.form() == Stage::SCATTER) {
      KG_RETURN_IF_ERROR(
          device.Fill(batch.stages[i], rows.size() * items * sizeof(abi::Expected), 0));
      team = Team::kBlock;
      items = Task::Evaluate(stage.items(), problem_);
    }
    KG_RETURN_IF_ERROR(workbench_.Launch(
        program_, "kg_stage_" + stage.name(), team, items * static_cast<int64_t>(rows.size()),
        args_ + PackWords(batch.rows, rows.size(), items) + stages));
  }
  return batch;
}

absl::Status Reference::Compare(const Output& output, const Batch& batch,
                                absl::Span<const int32_t> rows, Comparison& comparison) {
  const v1::TaskDefinition::Buffer& buffer = *shapes_[output.buffer].definition;
  KG_RETURN_IF_ERROR(workbench_.Launch(
      workbench_.harness(), "kg_compare", Team::kWarp, static_cast<int64_t>(rows.size()),
      PackWords(batch.stages[output.stage], buffers_.JudgeAddress(output.buffer), buffer.type(),
                buffer.exact(), widths_[output.stage], batch.rows, rows.size(), batch.reports)));
  std::vector<abi::RowReport> reports(rows.size());
  KG_RETURN_IF_ERROR(workbench_.device().Download(reports.data(), batch.reports,
                                                  reports.size() * sizeof(abi::RowReport)));
  for (size_t i = 0; i < rows.size(); ++i) comparison.Add(rows[i], reports[i]);
  return absl::OkStatus();
}

absl::StatusOr<v1::Mismatch> Reference::Examine(const Output& output, Comparison::Witness witness,
                                                uint32_t poison) {
  const BufferShape& shape = shapes_[output.buffer];
  const int bytes = InfoOf(shape.definition->type()).bytes;
  const int64_t element = witness.row * widths_[output.stage] + witness.column;
  const uint64_t address = buffers_.JudgeAddress(output.buffer) + element * bytes;
  KG_ASSIGN_OR_RETURN(const Batch batch, Compute({static_cast<int32_t>(witness.row)}));
  abi::Expected expected = {};
  uint32_t bits = 0;
  KG_RETURN_IF_ERROR(workbench_.device().Download(
      &expected, batch.stages[output.stage] + witness.column * sizeof expected, sizeof expected));
  KG_RETURN_IF_ERROR(workbench_.device().Download(&bits, address, bytes));

  v1::Mismatch& mismatch = witness.mismatch;
  mismatch.set_output(shape.definition->name());
  int64_t stride = shape.elements;
  for (const int64_t extent : shape.extents)
    mismatch.add_index(element / (stride /= extent) % extent);
  mismatch.set_expected(expected.value);
  mismatch.set_actual(Decode(shape.definition->type(), bits));
  if (!shape.definition->exact()) {
    mismatch.set_tolerance(abi::kMaxError *
                           std::max(std::sqrt(expected.variance), abi::kSmallestNormal));
  }
  mismatch.set_never_written(bits == (poison >> 8 * (address % 4) & ~0U >> (32 - 8 * bytes)));
  return mismatch;
}

absl::Status Reference::Check(v1::Trial& trial) {
  KG_ASSIGN_OR_RETURN(const std::vector<int32_t> rows, ChooseRows(trial));
  std::vector<Comparison> comparisons;
  for (const Output& output : outputs_) {
    const std::string& independent = shapes_[output.buffer].definition->independent_errors();
    const int64_t width = widths_[output.stage];
    if (width * rows_ != shapes_[output.buffer].elements) {
      return absl::InternalError("the reference's rows do not cover an output of " + task_.name);
    }
    comparisons.emplace_back(width,
                             independent.empty() ? width : Task::Evaluate(independent, problem_));
  }

  const size_t row_bytes =
      std::accumulate(widths_.begin(), widths_.end(), int64_t{0}) * sizeof(abi::Expected);
  const size_t batch_rows = CeilDiv(kBatchBytes, row_bytes);
  for (size_t first = 0; first < rows.size(); first += batch_rows) {
    const absl::Span<const int32_t> some = absl::MakeSpan(rows).subspan(first, batch_rows);
    KG_ASSIGN_OR_RETURN(const Batch batch, Compute(some));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      KG_RETURN_IF_ERROR(Compare(outputs_[i], batch, some, comparisons[i]));
    }
  }

  for (size_t i = 0; i < outputs_.size(); ++i) {
    trial.set_checked_elements(trial.checked_elements() + comparisons[i].checked_elements());
    trial.set_output_elements(trial.output_elements() + shapes_[outputs_[i].buffer].elements);
    trial.set_max_error(std::max(trial.max_error(), comparisons[i].max_error()));
    trial.set_rms_error(std::max(trial.rms_error(), comparisons[i].rms_error()));
    const std::optional<Comparison::Witness> witness = comparisons[i].Judge();
    if (!witness || trial.has_mismatch()) continue;
    KG_ASSIGN_OR_RETURN(*trial.mutable_mismatch(),
                        Examine(outputs_[i], *witness, PoisonFor(trial.seed())));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
