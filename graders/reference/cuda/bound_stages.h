// The generators and stages of a reference.cu, applied to one problem's buffers.

#ifndef KERNELGATE_GRADERS_REFERENCE_CUDA_BOUND_STAGES_H_
#define KERNELGATE_GRADERS_REFERENCE_CUDA_BOUND_STAGES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "catalog/task.h"
#include "graders/reference/comparison.h"
#include "graders/reference/cuda/stages.h"
#include "graders/reference/reference.h"

namespace kernelgate {

// Works through an output a batch of rows at a time, so that its memory is bounded.
class BoundStages : public BoundReference {
 public:
  // Writes some rows of a group's outputs, in place of a kernel.
  using RowWriter = std::function<absl::Status(const Stages&, const Addresses&, const RowGroup&,
                                               absl::Span<const int32_t> rows)>;

  // `program` is the task's ReferenceSource. It, the launcher and the task must outlive this. A
  // `writer` is called for each batch just before that is compared.
  BoundStages(TrustedLauncher& launcher, Program& program, const Task& task,
              const v1::Problem& problem, const Buffers& buffers, RowWriter writer = nullptr);

  absl::Status GenerateInputs(int64_t seed) override;
  // 0 where checking every row is cheap.
  int64_t SampleSize(int number) const override;
  absl::StatusOr<Finding> Check(v1::Trial& trial) override;

 private:
  absl::StatusOr<std::vector<int32_t>> ChooseRows(const RowGroup& group, const v1::Trial& trial);
  // Sets `finding` for the first wrong output, unless it is set already.
  absl::Status CheckGroup(const RowGroup& group, v1::Trial& trial, Finding& finding);
  absl::StatusOr<Stages::Batch> Compute(const RowGroup& group, absl::Span<const int32_t> rows);
  // May overwrite the batch's values for this output.
  absl::Status Compare(const RowGroup::Output& output, const Stages::Batch& batch,
                       absl::Span<const int32_t> rows, Comparison& comparison);
  absl::StatusOr<Finding> Report(const RowGroup& group, const RowGroup::Output& output,
                                 const Comparison::Witness& witness, v1::Trial& trial);

  TrustedLauncher& launcher_;
  Program& program_;
  const Stages stages_;
  const RowWriter writer_;
  Addresses addresses_;
  // Private copies of what is updated in place, by buffer.
  std::map<size_t, std::unique_ptr<Memory>> originals_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_CUDA_BOUND_STAGES_H_
