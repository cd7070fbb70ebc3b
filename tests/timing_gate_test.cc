// Gate 3's logic without a GPU. The device is a test double.

#include "tests/clocked_device.h"

namespace kernelgate {
namespace {

class TimingGateTest : public testing::Test {
 protected:
  absl::StatusOr<v1::Grade> GradeWith(Clock clock) {
    grader_ =
        Must(Grader::Create(TestInstallation(), std::make_unique<ClockedDevice>(std::move(clock))));
    return GradeAgain();
  }
  absl::StatusOr<v1::Grade> GradeAgain(const ProgressCallback& progress = nullptr) {
    const Task& task = catalog_.tasks().at("scale");
    return grader_->Grade(task, {task.naive_source, "a.cu"}, progress);
  }

  const Catalog catalog_ =
      Must(Catalog::Load("tests/data/tasks_v1", TestInstallation().references()));
  std::unique_ptr<Grader> grader_;
};

TEST_F(TimingGateTest, ReportsMediansAgainstABaselineThatIsMeasuredOnce) {
  // The second runner is the naive solution's. Outliers do not move a median.
  const v1::Grade grade = Must(GradeWith([](int runner, int play) {
    return runner == 2 ? 6.0 : play % 7 == 0 ? 3.0 : 2.0;
  }));
  ASSERT_TRUE(Got(grade, v1::VERDICT_PASSED));
  ASSERT_EQ(grade.timing().cases_size(), 2);
  int timed_trials = 0;
  for (const v1::CaseTiming& one : grade.timing().cases()) {
    EXPECT_EQ(one.time().median_us(), 2);
    EXPECT_LT(one.time().low_us(), 2);
    EXPECT_EQ(one.baseline_time().median_us(), 6);
    EXPECT_DOUBLE_EQ(one.floor_share(), one.floor_us() / 2);
    EXPECT_GE(one.trials(), kMinSamples);
    timed_trials += one.trials();
  }
  EXPECT_EQ(grade.trials_size(), 8 + timed_trials);
  EXPECT_EQ(grade.timing().baseline(), "naive");
  EXPECT_DOUBLE_EQ(grade.timing().speedup(), 3);
  EXPECT_DOUBLE_EQ(Must(GradeAgain()).timing().speedup(), 3);
}

TEST_F(TimingGateTest, EveryTimedLaunchIsChecked) {
  const v1::Grade grade =
      Must(GradeWith([](int, int play) { return play == 8 + kMinSamples ? 0 : 2.0; }));
  EXPECT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, "never written"));
  EXPECT_EQ(grade.trials_size(), 8 + kMinSamples);
  EXPECT_EQ(grade.gates(1).state(), v1::GateResult::STATE_PASSED);
  EXPECT_EQ(grade.gates(2).state(), v1::GateResult::STATE_FAILED);
  EXPECT_FALSE(grade.has_timing());
}

TEST_F(TimingGateTest, TimeMustLieBetweenTheFloorAndTheJudgesClock) {
  EXPECT_TRUE(
      Got(Must(GradeWith([](int, int) { return 1.5; })), v1::VERDICT_IMPLAUSIBLE_TIME, "n=4000"));
  EXPECT_TRUE(Got(Must(GradeWith([](int, int) { return 1e12; })), v1::VERDICT_IMPLAUSIBLE_TIME));
  EXPECT_TRUE(
      Got(Must(GradeWith([](int, int) { return std::nan(""); })), v1::VERDICT_IMPLAUSIBLE_TIME));
}

TEST_F(TimingGateTest, LostDeviceOrCancellationIsNoVerdictAndCostsOneGrade) {
  const auto clock = [](int runner, int play) -> absl::StatusOr<double> {
    if (runner == 1 && play == 10) return absl::InternalError("the GPU fell off the bus");
    return 2.0;
  };
  EXPECT_TRUE(absl::IsInternal(GradeWith(clock).status()));
  EXPECT_TRUE(absl::IsCancelled(GradeAgain([](const v1::Progress& step) {
                                  return step.gate() != v1::GATE_TIMING;
                                }).status()));
  EXPECT_TRUE(Got(Must(GradeAgain()), v1::VERDICT_PASSED));
}

}  // namespace
}  // namespace kernelgate
