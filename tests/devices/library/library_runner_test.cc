// Answers that mix PyTorch's operators with kernels of their own, from the recorder to the verdict.

#include <unistd.h>

#include <csignal>

#include "absl/strings/str_replace.h"
#include "devices/harness.h"
#include "devices/library/moved_results.h"
#include "devices/tensor_map.h"
#include "graders/session/buffers.h"
#include "tests/support/process_tree.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

// A kernel reads one result and writes to another, a first call prepares a table, and the answer
// returns a result. With PACKED, it has more results than there are slots.
constexpr char kMixedAnswer[] = R"py(import functools

import torch
import triton
import triton.language as tl

PACKED = False


@triton.jit
def scale(rows, factors, width, BLOCK: tl.constexpr):
    for start in range(0, width, BLOCK):
        n = start + tl.arange(0, BLOCK)
        at = rows + tl.program_id(0) * width + n
        tl.store(at, tl.load(at, n < width) * tl.load(factors + tl.program_id(0)), n < width)


@functools.cache
def weights(N):
    return torch.arange(N, device="cuda", dtype=torch.float32).clamp(1, 1)


def solve(x, w, M, N, eps):
    rows = x.float()
    factors = torch.mv(rows.square(), weights(N)).div_(N).add(eps).rsqrt()
    for _ in range(70 * PACKED):
        factors = factors.neg()
    scale[(M,)](rows, factors, N, BLOCK=1024)
    return torch.mul(rows.to(x.dtype), w)
)py";

class PythonAnswerLibraryTest : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped() && on_amd()) GTEST_SKIP() << "PyTorch does not run on AMD's GPUs";
    if (!IsSkipped()) RequirePyTorch();
    task_.allows_library_steps = true;
  }

  v1::Grade GradeAnswer(const std::string& text) const {
    return Must(GradeOn(TestGrader(GetParam()), task_, {text, "a.py"}, {.baseline = "naive"}));
  }

  Task task_ = TestTask("rmsnorm");
};
ON_EACH_DEVICE(PythonAnswerLibraryTest);

TEST_P(PythonAnswerLibraryTest, PlaysLibraryStepsAmongLaunches) {
  const v1::Grade grade = GradeAnswer(kMixedAnswer);
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.has_timing(), on_gpu());
  EXPECT_EQ(grade.output(), "");
}

TEST_P(PythonAnswerLibraryTest, RunnersAreForksOfAServerThatIsReplacedIfItDies) {
  Card& card = TestGrader(GetParam()).card();
  ASSERT_TRUE(Got(GradeAnswer(kMixedAnswer), v1::VERDICT_PASSED));
  ASSERT_OK(card.Probe().status());
  // The server, and the runner that is ahead.
  const std::vector<pid_t> processes = ChildrenOf(getpid(), "library_steps");
  ASSERT_GE(processes.size(), 2U);
  for (const pid_t process : processes) kill(process, SIGKILL);
  EXPECT_TRUE(Got(GradeAnswer(kMixedAnswer), v1::VERDICT_PASSED));
}

TEST_P(PythonAnswerLibraryTest, ResultsCanShareASlot) {
  if (!on_gpu()) GTEST_SKIP() << "only on a GPU do results stay where PyTorch puts them";
  EXPECT_TRUE(Got(GradeAnswer(absl::StrReplaceAll(kMixedAnswer, {{"= False", "= True"}})),
                  v1::VERDICT_PASSED));
}

// cuDNN's RNN and batch norm, fused attention, and a kernel that PyTorch compiles with NVRTC. Each
// gives a finite result, of which none is used.
// Only on a GPU are steps captured. On the emulator this shows that they are recorded and played.
TEST_P(PythonAnswerLibraryTest, EachKindOfLibraryCanBeCaptured) {
  const std::string calls = R"py(
    few = torch.ones(2, 16, 16, device="cuda")
    gates = [torch.ones(64, 16, device="cuda")] * 2
    state = few[:1]
    parts = [
        torch.lstm(few, (state, state), gates, False, 1, 0.0, True, False, False)[0],
        torch.gru(few, state, [one[:48] for one in gates], False, 1, 0.0, True, False, False)[0],
        torch.nn.functional.batch_norm(few, few[0, 0] * 0, few[0, 0] * 1, *few[0, :2], True),
        torch.nn.functional.scaled_dot_product_attention(*[few[None].half()] * 3),
        torch.nn.functional.conv2d(few[None], few[None, :, :3, :3]),
        torch.lgamma(few),
    ]
    for part in parts:
        factors = factors + 0 * part.float().sum()
    for _ in)py";
  EXPECT_TRUE(Got(GradeAnswer(absl::StrReplaceAll(kMixedAnswer, {{"\n    for _ in", calls}})),
                  v1::VERDICT_PASSED));
}

// As if the recorder had been taken over. The runner is as jailed as any, and checks each step.
TEST_P(PythonAnswerLibraryTest, RefusesAForgedStep) {
  const v1::Problem problem = task_.MakeProblem({2, 8}, "");
  const std::vector<ipc::Mapping> buffers = ArgumentMappings(task_, problem);
  ipc::Plan plan;
  ipc::Plan::Library& step = *plan.add_steps()->mutable_library();
  step.set_name("aten::clone.default");
  step.set_arguments(R"({"args": [{"tensor": 0}], "kwargs": {}})");
  for (ipc::Plan::Library::View* view : {step.add_tensors(), step.add_results()}) {
    view->set_address(buffers[2].address());
    view->set_type("bfloat16");
    view->add_sizes(16);
    view->add_strides(1);
  }
  step.mutable_tensors(0)->set_address(buffers[0].address());
  const Card::Session session = Must(TestGrader(GetParam()).card().Begin(task_, {}));
  const auto play = [&] {
    EXPECT_OK(session->Bind(problem, plan));
    return Must(session->RunTrial(1, 0));
  };
  EXPECT_EQ(play().verdict(), v1::VERDICT_WRONG_ANSWER);
  step.mutable_tensors(0)->set_strides(0, 2);
  EXPECT_EQ(play().message(),
            "cannot run `aten::clone.default`: a tensor runs past the end of `x`");
  step.set_name("aten::from_file.default");
  EXPECT_THAT(play().message(), testing::HasSubstr("not among the pure tensor operations"));
}

TEST(MovedResultsTest, HoldOnlyForTheirSteps) {
  constexpr uint64_t kAt = 0x4000'0000'1000;
  constexpr uint64_t kMoved = 0x7000'0000'0000;
  ipc::Plan plan;
  const auto launch = [&plan](const std::string& parameters) {
    plan.add_steps()->mutable_launch()->set_parameters(parameters);
  };
  const auto launch_with_map = [&] {
    const CUtensorMap placeholder = TensorMapPlaceholder(plan.tensor_maps_size());
    plan.add_tensor_maps()->set_address(kAt);
    launch({reinterpret_cast<const char*>(&placeholder), sizeof placeholder});
  };
  launch_with_map();
  plan.add_steps()->mutable_library();
  launch(PackWords(kAt - 8, kAt + 8, kAt + 64, kAt + 72));
  launch_with_map();
  launch(PackWords(kAt));
  plan.add_steps()->mutable_library();

  ipc::LibraryReply prepared;
  ipc::LibraryReply::Move& move = *prepared.add_moves();
  move.set_address(kAt);
  move.set_bytes(64);
  move.set_pointer(kMoved);
  move.set_first_step(1);
  move.set_last_step(3);
  const ipc::Plan followed = FollowMovedResults(plan, prepared);
  EXPECT_EQ(followed.steps(2).launch().parameters(),
            PackWords(kAt - 8, kMoved + 8, kMoved + 64, kAt + 72));
  EXPECT_EQ(followed.steps(4).launch().parameters(), PackWords(kAt));
  EXPECT_EQ(followed.tensor_maps(0).address(), kAt);
  EXPECT_EQ(followed.tensor_maps(1).address(), kMoved);
  EXPECT_THAT(followed.steps(5).after(), testing::ElementsAre(1));

  move.set_fills_buffer(true);
  EXPECT_EQ(FollowMovedResults(plan, prepared).steps(2).launch().parameters(),
            PackWords(kMoved - 8, kMoved + 8, kMoved + 64, kMoved + 72));
}

}  // namespace
}  // namespace kernelgate
