// What is kept or started ahead for speed, and that none of it changes a result.

#include <atomic>

#include "absl/time/clock.h"
#include "compiler/frontends/cpp/compile_cache.h"
#include "graders/session/memory_pool.h"
#include "tests/support/clocked_device.h"

namespace kernelgate {
namespace {

TEST(CompileCacheTest, DropsWhatWasUsedLongestAgo) {
  CompileCache cache(2, 100);
  const auto sized = [](size_t bytes) {
    CppProgram program;
    program.launcher.resize(bytes);
    return program;
  };
  cache.Add("a", sized(1));
  cache.Add("b", sized(2));
  EXPECT_TRUE(cache.Find("a"));
  cache.Add("c", sized(3));
  EXPECT_FALSE(cache.Find("b"));
  cache.Add("too large", sized(101));
  EXPECT_TRUE(cache.Find("a"));
  cache.Add("large", sized(100));
  EXPECT_FALSE(cache.Find("a"));
  EXPECT_TRUE(cache.Find("large"));
  EXPECT_NE(CompileCache::KeyOf({"ab", "c"}), CompileCache::KeyOf({"a", "bc"}));
}

TEST(CompileCacheTest, SourceIsCheckedAgainstEachTaskThatItIsSentFor) {
  Grader& grader = TestGrader(DeviceChoice::kEmulator);
  const v1::Grade first = GradeText(grader, "histogram", Edited(kHistogram));
  const v1::Grade again = GradeText(grader, "histogram", Edited(kHistogram));
  EXPECT_TRUE(Got(again, v1::VERDICT_PASSED));
  EXPECT_NE(again.trials(0).seed(), first.trials(0).seed());
  EXPECT_TRUE(Got(GradeText(grader, "rmsnorm", Edited(kHistogram)), v1::VERDICT_COMPILE_ERROR));
}

TEST(MemoryPoolTest, TimedCaseGetsTheSameMemoryAfterOtherProblems) {
  EmulatorDevice device;
  MemoryPool pool(device);
  const auto use = [&](const std::vector<uint64_t>& sizes, bool timed) {
    std::vector<std::unique_ptr<Memory>> taken;
    std::vector<const Memory*> which;
    for (const uint64_t size : sizes) {
      which.push_back(taken.emplace_back(Must(pool.Take(size * device.granularity()))).get());
      if (timed) pool.Favour(*taken.back());
    }
    for (std::unique_ptr<Memory>& memory : taken) pool.Return(std::move(memory));
    return which;
  };
  use({1, 1, 1, 1}, false);
  const std::vector<const Memory*> first = use({1, 1}, true);
  for (uint64_t size = 2; size < 100; ++size) use({1, size}, false);
  EXPECT_EQ(use({1, 1}, true), first);
}

// Knows which of its runners are serial, and how many are starting.
class SerialDevice : public ClockedDevice {
 public:
  SerialDevice() : ClockedDevice([](int, int) { return 2.0; }) {
    probe = [this](int) {
      probed_beside_a_start |= starting_ > 0;
      return Disturbance();
    };
  }

  bool has_serial_runners() const override { return true; }
  absl::StatusOr<std::unique_ptr<Runner>> StartSerialRunner(const sandbox::Sandbox& sandbox,
                                                            const ipc::Code& harness) override {
    ++starting_;
    absl::SleepFor(absl::Milliseconds(300));
    auto runner = std::make_unique<ClockedRunner>(
        Must(ClockedDevice::StartRunner(sandbox, harness)), [](int, int) { return 4.0; }, 1);
    --starting_;
    return runner;
  }

  bool probed_beside_a_start = false;

 private:
  std::atomic<int> starting_ = 0;
};

TEST(RunnerSupplyTest, BranchesGetAFullRunnerAndNothingIsTimedBesideAStart) {
  auto owned = std::make_unique<SerialDevice>();
  const SerialDevice& device = *owned;
  const auto grader = Must(Grader::Create(TestInstallation(), std::move(owned)));
  const Catalog catalog =
      Must(Catalog::Load("tests/data/tasks_v1", TestInstallation().references()));
  const Task& task = catalog.tasks().at("scale");
  const auto time_of = [&](const Edits& edits) {
    const v1::Grade grade =
        Must(GradeOn(*grader, task, {Edited(task.folder / "naive.cu", edits), "a.cu"}));
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
    return grade.timing().cases(0).time().median_us();
  };
  EXPECT_EQ(time_of({}), 4);
  EXPECT_EQ(
      time_of({{"  scale<<<",
                "  cudaStream_t side; cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);"
                "  scale<<<1, 1, 0, side>>>(x, y, 0, factor); scale<<<"}}),
      2);
  EXPECT_FALSE(device.probed_beside_a_start);
}

}  // namespace

}  // namespace kernelgate
