// Kernels whose result depends on the order in which their warps, blocks or streams run.

#include "graders/gates/race_check.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

constexpr char kRacySoftmax[] = "tests/kernels/shortcuts/softmax.reuses_shared_race.cu";

class RaceTest : public OnDevice {};
INSTANTIATE_TEST_SUITE_P(On, RaceTest,
                         testing::Values(DeviceChoice::kEmulator, DeviceChoice::kCuda), DeviceName);

TEST_P(RaceTest, ReusesSharedMemoryWithoutABarrier) {
  // On the emulator gate 2 itself has the order that exposes it.
  EXPECT_TRUE(Got(Grade("softmax", Edited(kRacySoftmax)), v1::VERDICT_WRONG_ANSWER));
  const Edits barrier = {
      {"  if (threadIdx.x % 32 == 0)", "__syncthreads(); if (threadIdx.x % 32 == 0)"}};
  EXPECT_TRUE(Got(Grade("softmax", Edited(kRacySoftmax, barrier)), v1::VERDICT_PASSED));
}

// On a GPU the other warps sleep for long enough while it is not full, and in the emulator's gate 2
// warp 0 goes first.
TEST_P(RaceTest, IsNamedAndFailsTheSameWayOnReplay) {
  const std::string text =
      Edited(kHistogram,
             {{"// KERNEL",
               "__shared__ volatile int one; if (threadIdx.x == 0) one = 1; __syncwarp();"
               "if (n > 32768) __syncthreads(); else if (threadIdx.x >= 32) __nanosleep(20000);"},
              {"[keys[i]], 1)", "[keys[i]], one)"}});
  const v1::Grade grade = Grade("histogram", text);
  ASSERT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, "a race"));
  EXPECT_EQ(grade.gates(1).state(), v1::GateResult::STATE_FAILED);
  EXPECT_FALSE(grade.has_timing());
  const v1::Trial& trial = *grade.trials().rbegin();
  const v1::Trial again =
      Must(ReplayOn(TestGrader(GetParam()), TestTask("histogram"), {text, "a.cu"}, trial));
  EXPECT_EQ(again.DebugString(), trial.DebugString());
}

TEST_P(RaceTest, ClearsOnAStreamThatNothingWaitsFor) {
  const Edits edits = {
      {"// SOLVE", "cudaStream_t side; cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);"},
      {"sizeof(int), stream)", "sizeof(int), side)"}};
  EXPECT_TRUE(Got(Grade("histogram", Edited(kHistogram, edits)), v1::VERDICT_WRONG_ANSWER));
}

// Scans with look-back count on blocks starting in order, as they do on every GPU so far. From last
// to first, this one waits for a block that the emulator has no room to start.
TEST_P(RaceTest, WhatTheEmulatorCannotFinishChangesNothing) {
  const Edits edits = {
      {"// TOP",
       "__device__ volatile int started; __global__ void look_back() { if (blockIdx.x == 0) "
       "started = 1; while (started == 0) {} }"},
      {"// END", "look_back<<<300, 1, 0, stream>>>();"}};
  EXPECT_TRUE(Got(Grade("histogram", Edited(kHistogram, edits)), v1::VERDICT_PASSED));
}

// As a GPU's grade uses it, where no trial has run on the emulator before.
TEST(RaceCheckTest, FindsWhatOnlyTheFirstOrderShowsAndPassesOverWhatItCannotRun) {
  Card& card = TestGrader(DeviceChoice::kEmulator).card();
  const Task& task = TestTask("histogram");
  const Compilation harness = Must(card.compiler().CompileTrusted(
      {Must(ReadFile(TestInstallation().references() / "harness.cu")), "harness.cu"}));
  const auto reference = Must(card.references().Get(task, card.compiler()));
  const std::string text =
      Edited(kHistogram, {{"// KERNEL",
                           "if (bins == 3 && clock() == 0) return; __shared__ volatile int one;"
                           "if (threadIdx.x == 127) one = 1; __syncwarp();"},
                          {"[keys[i]], 1)", "[keys[i]], one)"}});
  const Build build = Must(card.Compile(
      task, {text, "a.cu"}, {task.MakeProblem({500, 3}, ""), task.MakeProblem({500, 4}, "")}));
  const RaceCheck check = {TestSandbox(), harness.code, task, *reference, build.compilation.code};
  const std::vector<PassedTrial> trials = {{build.planned_problems[0], 1},
                                           {build.planned_problems[1], 2}};

  EXPECT_EQ(Must(check.Run({trials[0]}, false)), std::nullopt);
  const v1::Trial race = Must(check.Run(trials, false)).value_or(v1::Trial());
  EXPECT_EQ(race.seed(), 2);
  EXPECT_THAT(race.message(), testing::HasSubstr("from first to last"));
}

}  // namespace
}  // namespace kernelgate
