// Takes a source through the three gates.

#ifndef KERNELGATE_GRADERS_GRADER_H_
#define KERNELGATE_GRADERS_GRADER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graders/gates/gates.h"
#include "graders/session/card.h"
#include "graders/timing/baselines.h"
#include "graders/timing/summary.h"

namespace kernelgate {

// Fails gate 1, with `why` as its message.
v1::Grade GradeWithoutSource(const Task& task, const v1::Environment& environment,
                             const std::string& why);

inline constexpr double kDefaultThreshold = 0.02;

// As in GradeSourceRequest. `others` names the baselines for Timing.others.
struct GradeOptions {
  std::string baseline = "";
  Route route = Route::kAuto;
  bool thorough = false;
  std::vector<std::string> others = {};
  std::optional<Source> base = std::nullopt;
  double threshold = kDefaultThreshold;
};

// Thread-safe: sources compile side by side, and take turns on the device. An error status is the
// grader's own failure, or a cancellation, and never a verdict. After UNAVAILABLE, which means a
// worker killed from outside or a lost device, another try may succeed.
class Grader {
 public:
  static absl::StatusOr<std::unique_ptr<Grader>> Create(const Installation& installation,
                                                        std::unique_ptr<Device> device,
                                                        CompilerLimits limits = {},
                                                        BaselineOptions baselines = {});

  // Both set all that does not come from storing the grade.
  absl::StatusOr<v1::Grade> GradeWith(const Task& task, const Source& source,
                                      const GradeOptions& options,
                                      const ProgressCallback& progress);
  absl::StatusOr<v1::Grade> Grade(const Task& task, const Source& source,
                                  const ProgressCallback& progress = nullptr,
                                  const std::string& baseline = "", Route route = Route::kAuto,
                                  bool thorough = false,
                                  const std::vector<std::string>& others = {});

  // Gate 1 alone, on the shapes that a GPU would get.
  absl::StatusOr<v1::Grade> CompileOnly(const Task& task, const Source& source,
                                        const ipc::Target& target, Route route = Route::kAuto);

  // Runs a trial again, with the same problem, seed and sample. FAILED_PRECONDITION if this device
  // cannot, or if the source no longer passes gate 1.
  absl::StatusOr<v1::Trial> Replay(const Task& task, const Source& source, const v1::Trial& trial,
                                   Route route = Route::kAuto);

  // Waits for the device. An error means that this process can grade no more.
  absl::Status CheckDevice();

  const v1::Environment& environment() const { return card_->environment(); }
  Card& card() { return *card_; }
  Baselines& baselines() { return baselines_; }

 private:
  Grader(std::unique_ptr<Card> card, BaselineOptions baselines)
      : card_(std::move(card)), baselines_(*card_, std::move(baselines)) {}

  absl::StatusOr<v1::Grade> RunGates(const Task& task, const Source& source,
                                     const GradeOptions& options, const ProgressCallback& progress);

  const std::unique_ptr<Card> card_;
  Baselines baselines_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GRADER_H_
