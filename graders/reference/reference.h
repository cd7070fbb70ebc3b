// A task's generators and reference, applied to one problem's buffers.

#ifndef KERNELGATE_GRADERS_REFERENCE_REFERENCE_H_
#define KERNELGATE_GRADERS_REFERENCE_REFERENCE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "catalog/task.h"
#include "graders/reference/comparison.h"
#include "graders/reference/stages.h"
#include "graders/session/buffers.h"
#include "graders/session/trusted_launcher.h"

namespace kernelgate {

class StandIn;

// The constructor's references must outlive it. `program` is the task's ReferenceSource.
class Reference {
 public:
  Reference(TrustedLauncher& launcher, Program& program, const Task& task,
            const v1::Problem& problem, const Buffers& buffers);

  absl::Status GenerateInputs(int64_t seed);

  // The size of the sample for a case's trial `number`, or 0 where checking every row is cheap.
  int64_t SampleSize(int number) const;

  // Compares the outputs, on a sample of trial.sampled_rows() that the trial's seeds decide. Fills
  // in the trial's counts and errors, and its mismatch if there is one. A stand-in, if there is
  // one, writes each batch of rows just before it is compared.
  absl::Status Check(v1::Trial& trial, StandIn* stand_in = nullptr);

 private:
  absl::StatusOr<std::vector<int32_t>> ChooseRows(const RowGroup& group, const v1::Trial& trial);
  absl::Status CheckGroup(const RowGroup& group, v1::Trial& trial, StandIn* stand_in);
  absl::StatusOr<Stages::Batch> Compute(const RowGroup& group, absl::Span<const int32_t> rows);
  absl::Status Compare(const RowGroup::Output& output, const Stages::Batch& batch,
                       absl::Span<const int32_t> rows, Comparison& comparison);
  absl::StatusOr<v1::Mismatch> RunDeviceGates(const RowGroup& group, const RowGroup::Output& output,
                                              Comparison::Witness witness, uint32_t poison);

  TrustedLauncher& launcher_;
  Program& program_;
  const Stages stages_;
  Addresses addresses_;
  // Private copies of what is updated in place, by buffer.
  std::map<size_t, std::unique_ptr<Memory>> originals_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_REFERENCE_H_
