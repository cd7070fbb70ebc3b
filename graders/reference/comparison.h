// Decides on one output from the reports of its rows.

#ifndef KERNELGATE_GRADERS_REFERENCE_COMPARISON_H_
#define KERNELGATE_GRADERS_REFERENCE_COMPARISON_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "kernelgate/v1/grade.pb.h"
#include "references/abi.h"

namespace kernelgate {

// An output passes if no element errs by more than abi::kMaxError noise scales, and the root mean
// square of the errors is within RmsLimit for each row and for the whole.
class Comparison {
 public:
  // An element that shows what is wrong.
  struct Witness {
    v1::Mismatch mismatch;  // With all but the output's name and the element.
    int64_t row;
    int64_t column;
  };

  // A row's errors count as at most `independent_errors` independent ones.
  Comparison(int64_t width, int64_t independent_errors)
      : width_(width), independent_errors_(independent_errors) {}

  // Rows come in rising order.
  void Add(int64_t row, const abi::RowReport& report);

  // Nothing if the output passes.
  std::optional<Witness> Judge() const;

  int64_t checked_elements() const { return rows_ * width_; }
  double max_error() const;
  double rms_error() const;
  // As in Trial.
  double tolerance_share() const;

 private:
  struct Row {
    int64_t index = 0;
    abi::RowReport report = {};
  };

  static Witness MakeWitness(v1::Mismatch::Kind kind, int64_t row, int64_t column);

  int64_t width_;
  int64_t independent_errors_;
  int64_t rows_ = 0;
  int64_t wrong_ = 0;
  int64_t counted_ = 0;
  int64_t independent_ = 0;
  double squared_errors_ = 0;
  double worst_row_share_ = 0;
  Row worst_;
  std::optional<Witness> first_wrong_element_;
  std::optional<Witness> first_noisy_row_;
};

// The report of a row, from those of its segments.
abi::RowReport MergeSegments(absl::Span<const abi::RowReport> segments);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_COMPARISON_H_
