// Which baseline a grade gets, and when it is measured again.

#include "tests/clocked_device.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

class OneBaselineStore : public BaselineStore {
 public:
  absl::StatusOr<v1::Baseline> Get(const v1::Baseline::Key& key) override {
    if (key.DebugString() == stored_.key().DebugString()) return stored_;
    return absl::NotFoundError("");
  }
  absl::Status Put(const v1::Baseline& baseline) override {
    stored_ = baseline;
    return absl::OkStatus();
  }

 private:
  v1::Baseline stored_;
};

// On the test double, with invented times.
class BaselinesTest : public testing::Test {
 protected:
  // Each call is like a new process on the same database.
  std::unique_ptr<Grader> Start() {
    const auto clock = [this](int runner, int) {
      return runner == kControlRunner ? control_us_ : time_us_;
    };
    return Must(Grader::Create(TestInstallation(), std::make_unique<ClockedDevice>(clock), {},
                               {store_, absl::ZeroDuration()}));
  }

  double NaiveTime() {
    const std::unique_ptr<Grader> grader = Start();
    const v1::Baseline::Key key = Must(grader->baselines().Choose(task_, kNaive));
    return Must(grader->baselines().Get(task_, key)).cases(0).time().median_us();
  }

  absl::StatusOr<v1::Grade> Grade(const std::string& baseline) {
    return Start()->Grade(task_, {task_.naive_source, "a.cu"}, nullptr, baseline);
  }

  const std::shared_ptr<BaselineStore> store_ = std::make_shared<OneBaselineStore>();
  Task task_ = Must(TaskCopy("tests/data/tasks_v1/scale").Load());
  double time_us_ = 5;
  double control_us_ = 4;
};

TEST_F(BaselinesTest, IsKeptUntilTheControlDriftsOrItsSourceChanges) {
  EXPECT_EQ(NaiveTime(), 5);
  time_us_ = 6;
  control_us_ = 4.05;
  EXPECT_EQ(NaiveTime(), 5);
  control_us_ = 4.4;
  EXPECT_EQ(NaiveTime(), 6);
  time_us_ = 7;
  EXPECT_EQ(NaiveTime(), 6);
  task_.naive_source += "\n";
  EXPECT_EQ(NaiveTime(), 7);
}

TEST_F(BaselinesTest, OneThatFailsATrialIsAnErrorAndIsNotStored) {
  time_us_ = 1;
  const std::unique_ptr<Grader> grader = Start();
  const v1::Baseline::Key key = Must(grader->baselines().Choose(task_, kNaive));
  EXPECT_THAT(std::string(grader->baselines().Get(task_, key).status().message()),
              HasSubstr("physical floor"));
  EXPECT_TRUE(absl::IsNotFound(store_->Get(key).status()));
}

TEST_F(BaselinesTest, WithoutAPyTorchVersionItIsTheNaiveSolution) {
  const v1::Timing timing = Must(Grade("")).timing();
  EXPECT_EQ(timing.baseline(), kNaive);
  EXPECT_THAT(timing.baseline_library(), HasSubstr("NVRTC"));
  EXPECT_EQ(timing.baseline_note(), "");
  EXPECT_TRUE(absl::IsFailedPrecondition(Grade(kPyTorchEager).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Grade("cublas").status()));
}

class FailingPyTorchTest : public BaselinesTest {
 protected:
  void SetUp() override { RequirePyTorch(); }
};

TEST_F(FailingPyTorchTest, GivesWayToTheNaiveSolutionUnlessItWasAskedFor) {
  task_.pytorch_source = "def solve(x):\n  raise RuntimeError('this GPU is too old')\n";
  const v1::Grade grade = Must(Grade(""));
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.timing().baseline(), kNaive);
  EXPECT_THAT(grade.timing().baseline_note(), HasSubstr("too old"));
  EXPECT_THAT(std::string(Grade(kPyTorchEager).status().message()), HasSubstr("too old"));
}

TEST_F(FailingPyTorchTest, LeavesNoGapAmongTheBaselinesThatAreAskedFor) {
  task_.pytorch_source = "def solve(x):\n  raise RuntimeError('this GPU is too old')\n";
  const auto grade = Start()->Grade(task_, {task_.naive_source, "a.cu"}, nullptr, kNaive,
                                    Route::kAuto, false, {kNaive, kPyTorchEager});
  EXPECT_THAT(grade.status().ToString(), HasSubstr("too old"));
}

class PyTorchBaselineTest : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) RequirePyTorch();
  }

  static v1::Timing Time(const Edits& edits, const std::string& baseline) {
    const TaskCopy copy(kExampleTask);
    copy.Edit("pytorch.py", edits);
    const Task task = Must(copy.Load());
    return Must(TestGrader(DeviceChoice::kCuda)
                    .Grade(task, {task.naive_source, "a.cu"}, nullptr, baseline))
        .timing();
  }
};
INSTANTIATE_TEST_SUITE_P(On, PyTorchBaselineTest, testing::Values(DeviceChoice::kCuda),
                         [](const auto&) { return "gpu"; });

TEST_P(PyTorchBaselineTest, IsTheDefaultAndIsLabelledIfItWaitsForTheDevice) {
  const v1::Timing eager = Time({}, "");
  EXPECT_EQ(eager.baseline(), kPyTorchEager) << eager.baseline_note();
  EXPECT_THAT(eager.baseline_library(), HasSubstr("PyTorch 2."));
  EXPECT_FALSE(eager.cases(0).baseline_uncaptured());
  EXPECT_TRUE(Time({{"wide = ", "x[0, 0].item(); wide = "}}, "").cases(0).baseline_uncaptured());
}

TEST_P(PyTorchBaselineTest, IsCompiledOnDemand) {
  const v1::Timing compiled = Time({}, kPyTorchCompile);
  EXPECT_EQ(compiled.baseline(), kPyTorchCompile);
  EXPECT_FALSE(compiled.cases(0).baseline_uncaptured());
}

}  // namespace
}  // namespace kernelgate
