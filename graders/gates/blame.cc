#include "graders/gates/blame.h"

#include "base/text.h"

namespace kernelgate {

absl::StatusOr<std::optional<std::string>> RunOrBlame(const std::function<absl::Status()>& attempt,
                                                      const std::function<absl::Status()>& control,
                                                      std::vector<std::string>& notes) {
  constexpr int kAttempts = 4;
  bool suspected = false;
  for (int number = 1;; ++number) {
    const absl::Status status = attempt();
    if (status.ok()) return std::nullopt;
    const std::string message = Printable(status.message(), 1024);
    if (absl::IsInternal(status) || absl::IsDataLoss(status)) {
      const absl::Status controlled = control();
      if (!controlled.ok()) return absl::IsUnavailable(controlled) ? controlled : status;
      if (std::exchange(suspected, true)) {
        return "this source broke two fresh processes, and the grader's own control none: " +
               message;
      }
    } else if (!absl::IsUnavailable(status) || number >= kAttempts) {
      return status;
    }
    notes.push_back("tried again with a fresh process: " + message);
  }
}

}  // namespace kernelgate
