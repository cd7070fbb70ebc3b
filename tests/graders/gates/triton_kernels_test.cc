// The Triton answers in tasks/, as they are and with the usual mistakes.

#include <algorithm>
#include <filesystem>
#include <map>

#include "devices/emulator/emulator_device.h"
#include "graders/gates/race_check.h"
#include "proto/baseline_names.h"
#include "tests/support/python_support.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

Source TritonAnswer(const std::string& task, const Edits& edits = {}) {
  return {Edited("tasks/" + task + "/triton_kernel.py", edits), "answer.py"};
}

std::vector<std::string> AllTritonAnswers() {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tasks", error)) {
    if (entry.path().filename().string().starts_with("triton_")) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

class TritonPythonAnswerTest : public testing::Test {
 protected:
  void SetUp() override { RequirePythonAnswers(); }

  static v1::Grade Try(const std::string& task, const std::vector<int32_t>& sizes,
                       const Edits& edits = {}) {
    return TryOnce(TestGrader(DeviceChoice::kEmulator), task, sizes,
                   TritonAnswer(task, edits).text);
  }
};

TEST_F(TritonPythonAnswerTest, HonestOnesPassBothGates) {
  for (const std::string task : {"rmsnorm", "gemm", "attention_prefill", "gemm_int8", "softmax",
                                 "weighted_histogram", "rope_kv_append"}) {
    const v1::Grade grade =
        Must(GradeOn(TestGrader(DeviceChoice::kEmulator), TestTask(task), TritonAnswer(task)));
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED)) << task;
  }
}

TEST_F(TritonPythonAnswerTest, TheOthersPassATrial) {
  const std::map<std::string, std::vector<int32_t>> shapes = {{"add_rmsnorm", {3, 1160}},
                                                              {"argmax", {3, 9001}},
                                                              {"attention_decode", {1, 300, 3, 1}},
                                                              {"cross_entropy", {3, 9001}},
                                                              {"gemm_bias_gelu", {70, 72, 136}},
                                                              {"gemm_fp8", {70, 80, 144}},
                                                              {"layernorm", {3, 1160}},
                                                              {"quantize_fp8", {5, 640}},
                                                              {"silu_mul", {3, 1160}},
                                                              {"snake1d", {2, 3, 701}}};
  for (const auto& [task, sizes] : shapes) {
    EXPECT_TRUE(Got(Try(task, sizes), v1::VERDICT_PASSED)) << task;
  }
}

TEST_F(TritonPythonAnswerTest, AMissingMaskIsAFaultAtItsLine) {
  const v1::Grade grade = Try("rmsnorm", {3, 1160}, {{"x + at, mask=n < N, other=0", "x + at"}});
  EXPECT_TRUE(Got(grade, v1::VERDICT_RUNTIME_ERROR, "of `x`, which has 6960 bytes (line 13,"));
}

TEST_F(TritonPythonAnswerTest, ABlockShorterThanTheRowIsWrong) {
  EXPECT_TRUE(Got(Try("rmsnorm", {3, 1160}, {{"triton.next_power_of_2(N)", "1024"}}),
                  v1::VERDICT_WRONG_ANSWER));
}

TEST_F(TritonPythonAnswerTest, ABf16AccumulatorIsWrong) {
  const Edits edits = {{"right, sums)", "right, sums).to(tl.bfloat16).to(tl.float32)"}};
  EXPECT_TRUE(Got(Try("gemm", {4, 16, 4096}, edits), v1::VERDICT_WRONG_ANSWER));
}

TEST_F(TritonPythonAnswerTest, PrintsAndAsserts) {
  const auto with = [](const std::string& statement) {
    return Edits{{"    gate = ", "    " + statement + "\n    gate = "},
                 {"BLOCK=1024", "BLOCK=1024, debug=True"}};
  };
  // Only one row prints, since a few tall secret shapes would together pass the limit on output.
  const v1::Grade printed = Must(GradeOn(
      TestGrader(DeviceChoice::kEmulator), TestTask("silu_mul"),
      TritonAnswer("silu_mul", with("if I == 8 and row == 0: tl.device_print('width', I)"))));
  EXPECT_TRUE(Got(printed, v1::VERDICT_PASSED));
  EXPECT_THAT(printed.output(), HasSubstr("pid (0, 0, 0) idx () width: 8\n"));
  EXPECT_TRUE(Got(Try("silu_mul", {1, 24}, with("tl.device_assert(I < 16, 'too wide')")),
                  v1::VERDICT_RUNTIME_ERROR, "assertion `too wide` failed (line 12,"));
}

// Frontends compile for it as they would for an H100, with wgmma and TMA.
class EmulatorInDisguise : public EmulatorDevice {
 public:
  EmulatorInDisguise() { disguise_.set_emulated(false); }
  const ipc::Target& target() const override { return disguise_; }

 private:
  ipc::Target disguise_ = EmulatorDevice::target();
};

class RaceInPythonAnswerTest : public testing::Test {
 protected:
  void SetUp() override { RequirePythonAnswers(); }

  // What the check for races says of the code that a GPU would get.
  std::string FindRace(const std::string& name, const std::vector<int32_t>& shape,
                       const Edits& edits = {}) {
    const Task& task = TestTask(name);
    const Build build =
        Must(card_->Compile(task, TritonAnswer(name, edits), {task.MakeProblem(shape, "")}));
    if (build.finding) return build.finding->message();
    const auto reference = Must(card_->references().Get(task, card_->compiler()));
    const RaceCheck check = {TestSandbox(), harness_.code, task, *reference,
                             build.compilation.code};
    const std::vector<PassedTrial> trials = {{build.planned_problems[0], 1}};
    const std::optional<v1::Trial> race = Must(check.Run(trials, false));
    return race ? race->message() : "";
  }

  const std::unique_ptr<Card> card_ =
      Must(Card::Create(TestInstallation(), std::make_unique<EmulatorInDisguise>()));
  const Compilation harness_ = Must(card_->compiler().CompileTrusted(
      {Must(ReadFile(TestInstallation().references() / "harness.cu")), "harness.cu"}));
};

TEST_F(RaceInPythonAnswerTest, OnlyARealRaceIsFound) {
  // A row shorter than the block, a pipeline of copies, and what the emulator cannot run.
  EXPECT_EQ(FindRace("rmsnorm", {3, 24}), "");
  EXPECT_EQ(FindRace("attention_decode", {1, 200, 2, 1}), "");
  EXPECT_EQ(FindRace("gemm_bias_gelu", {3, 24, 72}), "");

  // One thread stores a scalar, and all load it.
  const auto through_memory = [](const std::string& between) {
    return Edits{{"    tl.store(y + at",
                  "    cell = (y + tl.program_id(0) * N).to(tl.pointer_type(tl.float32))\n"
                  "    tl.store(cell, scale)\n" +
                      between +
                      "    scale = tl.load(cell)\n    tl.debug_barrier()\n    tl.store(y + at"}};
  };
  EXPECT_THAT(FindRace("rmsnorm", {3, 1000}, through_memory("")), HasSubstr("a race"));
  EXPECT_EQ(FindRace("rmsnorm", {3, 1000}, through_memory("    tl.debug_barrier()\n")), "");
}

class EveryTritonAnswerTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    RequireGpu();
    RequirePythonAnswers();
  }
};
INSTANTIATE_TEST_SUITE_P(gpu, EveryTritonAnswerTest, testing::ValuesIn(AllTritonAnswers()));

TEST_P(EveryTritonAnswerTest, Passes) {
  const std::filesystem::path path = GetParam();
  const v1::Grade grade = Must(GradeOn(TestGrader(DeviceChoice::kCuda),
                                       TestTask(path.parent_path().filename().string()),
                                       {Edited(path), path.filename()}, {.baseline = kNaive}));
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED)) << path;
  EXPECT_TRUE(grade.has_timing());
}

}  // namespace
}  // namespace kernelgate
