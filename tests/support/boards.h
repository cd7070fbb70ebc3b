// A server whose leaderboard a test fills with invented grades.

#ifndef KERNELGATE_TESTS_SUPPORT_BOARDS_H_
#define KERNELGATE_TESTS_SUPPORT_BOARDS_H_

#include "db/leaderboard/entries.h"
#include "kernelgate/v1/leaderboard.grpc.pb.h"
#include "tests/support/invented.h"
#include "tests/support/served.h"

namespace kernelgate {

class BoardFixture : public ServedTest {
 protected:
  // Grades are a minute apart, from 2026-01-01 on.
  static absl::Time SentAt(int64_t id) { return absl::FromUnixSeconds(1'767'225'600 + 60 * id); }

  // Of `rmsnorm`, with machine code of its own.
  v1::Grade Timed(const std::string& owner, double time_us, const std::string& model = "",
                  const std::string& run = "") {
    v1::Grade grade = TimedGrade(TestTask("rmsnorm"), time_us, absl::StrCat("code ", ++codes_), 12);
    grade.set_owner(owner);
    grade.set_model(model);
    grade.set_run(run);
    return grade;
  }

  int64_t Keep(v1::Grade grade) {
    grade.set_id(AddRequest(RequestBehind(grade)));
    *grade.mutable_create_time() = db::TimestampAt(absl::ToUnixMicros(SentAt(grade.id())));
    AddGrade(grade);
    return grade.id();
  }

  // The entry's second grade, which passes unless the time is 0.
  int64_t Confirm(int64_t id, double time_us) {
    v1::Grade grade = Must(Backlog().store().GetGrade(id));
    *grade.mutable_timing() = Timed("", std::max(time_us, 1.0)).timing();
    if (time_us == 0) grade.clear_timing();
    grade.set_code_sha256(absl::StrCat("by nvcc ", ++codes_));
    grade.set_confirms(id);
    grade.clear_run();
    return Keep(grade);
  }

  // Each with the time that it has.
  void ConfirmAll() {
    while (true) {
      const auto due = Must(db::SelectDueEntries(
          connection_, [](auto&&...) { return true; }, absl::Now()));
      if (due.empty()) return;
      for (const int64_t id : due)
        Confirm(id, Must(Backlog().store().GetGrade(id)).timing().time().median_us());
    }
  }

  db::Connection connection_ = Database();
  int codes_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_BOARDS_H_
