// A task's generators and reference, applied to one problem's buffers.

#ifndef KERNELGATE_GRADERS_REFERENCE_H_
#define KERNELGATE_GRADERS_REFERENCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graders/buffers.h"
#include "graders/comparison.h"
#include "graders/workbench.h"
#include "tasks/task.h"

namespace kernelgate {

// The constructor's references must outlive it. `program` is the task's ReferenceSource.
class Reference {
 public:
  Reference(Workbench& workbench, Program& program, const Task& task, const v1::Problem& problem,
            const Buffers& buffers);

  absl::Status GenerateInputs(int64_t seed);

  // The size of the sample for a case's trial `number`, or 0 where checking every row is cheap.
  int64_t SampleSize(int number) const;

  // Compares the outputs, on a sample of trial.sampled_rows() that trial.seed() decides. Fills in
  // the trial's counts and errors, and its mismatch if there is one.
  absl::Status Check(v1::Trial& trial);

 private:
  // Places in the workspace, for a batch of rows.
  struct Batch {
    uint64_t rows;
    uint64_t reports;
    std::vector<uint64_t> stages;
  };
  struct Output {
    size_t buffer;
    size_t stage;
  };

  absl::StatusOr<std::vector<int32_t>> ChooseRows(const v1::Trial& trial);
  absl::StatusOr<Batch> Compute(absl::Span<const int32_t> rows);
  absl::Status Compare(const Output& output, const Batch& batch, absl::Span<const int32_t> rows,
                       Comparison& comparison);
  absl::StatusOr<v1::Mismatch> Examine(const Output& output, Comparison::Witness witness,
                                       uint32_t poison);

  Workbench& workbench_;
  Program& program_;
  const Task& task_;
  const v1::Problem problem_;
  const Buffers& buffers_;
  const std::vector<BufferShape> shapes_;
  const int64_t rows_;
  std::vector<int64_t> widths_;  // By stage.
  std::vector<Output> outputs_;
  std::string args_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_H_
