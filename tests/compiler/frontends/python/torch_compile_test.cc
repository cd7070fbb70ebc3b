// What torch.compile makes of a module in the recorder.

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "catalog/module_task.h"
#include "compiler/targets.h"
#include "graders/gates/compile_gate.h"
#include "graders/modules/audit.h"
#include "graders/modules/prepared_task.h"
#include "graders/modules/recording.h"
#include "proto/baseline_names.h"
#include "tests/support/python_support.h"

namespace kernelgate {
namespace {

class CompiledPythonAnswerTest : public testing::Test {
 protected:
  void SetUp() override { RequirePythonAnswers(); }

  static Card& EmulatedCard() { return TestGrader(DeviceChoice::kEmulator).card(); }

  // Each of these is one line of Python. The module's input is `x`.
  void Define(const std::string& members, const std::string& forward, const std::string& input) {
    ipc::ModuleSource module;
    module.set_source(absl::Substitute(R"python(
import torch
from torch import nn
class Model(nn.Module):
    def __init__(self):
        super().__init__(); $0
    def forward(self, x):
        $1
def get_inputs(): return [$2]
def get_init_inputs(): return []
)python",
                                       members, forward, input));
    task_ = MakeModuleTask("tiny", module);
    prepared_ = Must(RecordModule(EmulatedCard().compiler(), task_));
    ASSERT_EQ(prepared_.audit().refusal(), "");
  }

  Build Record(const ipc::Target& target,
               ipc::ModuleJob::Subject subject = ipc::ModuleJob::COMPILED) const {
    const Task task = WithPreparation(task_, std::make_shared<ipc::PreparedTask>(prepared_));
    return Must(RunCompileGate(EmulatedCard().compiler().For(TestSandbox(), target), task,
                               SourceSet({task.reference_source, "task.py"}),
                               {task.TimedProblem(0)}, {}, kAutomaticRoute, subject));
  }

  // The library steps of the plan for an H100, each with the strides of its first result.
  std::vector<std::string> LibrarySteps() const {
    const Build build = Record(Must(FindTarget("sm_90")));
    if (build.finding) return {build.finding->message()};
    std::vector<std::string> steps;
    for (const ipc::Plan::Step& step : build.planned_problems[0].plan.steps()) {
      if (!step.has_library()) continue;
      steps.push_back(step.library().name());
      for (const auto stride : step.library().results(0).strides()) {
        steps.back() += " " + std::to_string(stride);
      }
    }
    return steps;
  }

  Task task_;
  ipc::PreparedTask prepared_;
};

TEST_F(CompiledPythonAnswerTest, PassesTheAuditInEachConfiguration) {
  Define("self.conv = nn.LazyConv2d(32, 3)",
         "x += torch.tensor([1.0]).half().to(x); y = self.conv(x).relu().flatten(2); "
         "return y * torch.tensor(range(16), device=x.device)",
         "torch.randn(2, 16, 6, 6)");
  const ipc::Target target = EmulatedCard().compiler().target();
  const Build eager = Record(target, ipc::ModuleJob::EAGER);
  const Build compiled = Record(target);
  ASSERT_FALSE(eager.finding) << eager.finding->message();
  ASSERT_FALSE(compiled.finding) << compiled.finding->message();
  const ipc::Plan& first = compiled.planned_problems[0].plan;
  ASSERT_EQ(first.alternatives_size(), 2);

  *prepared_.mutable_eager()->add_timed()->mutable_plan() = eager.planned_problems[0].plan;
  *prepared_.mutable_compiled()->mutable_code() = compiled.compilation.code;
  ipc::Plan& tried = *prepared_.mutable_compiled()->add_timed()->mutable_plan();
  for (const ipc::Plan& plan : {first, first.alternatives(0), first.alternatives(1)}) {
    tried = plan;
    const v1::Audit audit = Must(AuditModule(EmulatedCard(), task_, prepared_, 1, {})).audit();
    EXPECT_EQ(audit.refusal(), "") << plan.configuration();
    ASSERT_EQ(audit.honest_size(), 2);
    EXPECT_EQ(audit.honest(1).name(), kPyTorchCompile);
    EXPECT_EQ(audit.honest(1).verdict(), v1::VERDICT_PASSED);
  }
}

TEST_F(CompiledPythonAnswerTest, PadsAProductOfHalvesWhoseRowsAreNotAligned) {
  Define("pass", "return x @ x", "torch.randn(1001, 1001, dtype=torch.half)");
  EXPECT_THAT(LibrarySteps(), testing::ElementsAre("aten::mm.out 1008 1"));
}

TEST_F(CompiledPythonAnswerTest, RecurrentLayersRunEagerlyAndResultsHaveTheStridesOfCuda) {
  Define("self.lstm = nn.LSTM(8, 16, batch_first=True, bidirectional=True)",
         "y = self.lstm(x)[0].view(3, 5, 2, 16).transpose(1, 2); "
         "return nn.functional.scaled_dot_product_attention(y, y, y)",
         "torch.randn(3, 5, 8)");
  EXPECT_THAT(LibrarySteps(),
              testing::IsSupersetOf({"aten::lstm.input 32 96 1",
                                     "aten::scaled_dot_product_attention.default 160 16 32 1"}));
}

TEST_F(CompiledPythonAnswerTest, FaultsAreNotPlacedInGeneratedFiles) {
  Define(
      "import os, triton.backends.nvidia.compiler as c; "
      "c.CUDABackend.make_ttgir = lambda *_: os._exit(1)",
      "return x.sin()", "torch.randn(8)");
  EXPECT_THAT(LibrarySteps(),
              testing::ElementsAre("at the task's shapes: the compiler exited with status 1"));
}

TEST_F(CompiledPythonAnswerTest, IsUnsupportedForAmd) {
  Define("pass", "return x.sin()", "torch.randn(8)");
  const Build build = Record(Must(FindTarget("gfx942")));
  ASSERT_TRUE(build.finding);
  EXPECT_EQ(build.finding->verdict(), v1::VERDICT_UNSUPPORTED);
}

}  // namespace
}  // namespace kernelgate
