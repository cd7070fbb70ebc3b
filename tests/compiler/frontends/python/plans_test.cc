// What the plans of answers in Python hold.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "devices/plan.h"
#include "tests/compiler/frontends/python/python_answer_fixture.h"

namespace kernelgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A word for each step: a kernel's name, an operator's, "memset" or "copy".
std::string StepsIn(const google::protobuf::RepeatedPtrField<ipc::Plan::Step>& steps) {
  return absl::StrJoin(steps, " ", [](std::string* text, const ipc::Plan::Step& step) {
    *text += step.has_launch()    ? step.launch().kernel()
             : step.has_library() ? step.library().name()
             : step.has_memset()  ? "memset"
                                  : "copy";
  });
}

TEST_F(PythonAnswerTest, AWholeGradePassesAndSaysItsLanguage) {
  const v1::Grade grade =
      Must(GradeOn(Emulator(), TestTask("histogram"), {PythonHistogram(), "a.py"}));
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.language(), v1::LANGUAGE_PYTHON);
  EXPECT_THAT(grade.environment().compiler(), HasSubstr("Triton 3."));
}

TEST_F(PythonAnswerTest, EveryTaskGivesItsArgumentsByName) {
  for (const auto& [task_name, task] : TestCatalog().tasks()) {
    std::string answer = "import torch\ndef solve(*, ";
    std::string checks;
    const v1::Problem problem = task.TimedProblem(0);
    for (const BufferShape& buffer : task.Buffers(problem)) {
      const std::string& name = buffer.definition->name();
      absl::StrAppend(&answer, name, ", ");
      absl::StrAppend(&checks, "  assert ", name, ".is_cuda and ", name,
                      ".nbytes == ", buffer.bytes(), "\n");
    }
    for (const auto& dimension : problem.dimensions()) {
      absl::StrAppend(&checks, "  assert rest['", dimension.name(), "'] == ", dimension.size(),
                      "\n");
    }
    const SourceSet source({absl::StrCat(answer, "**rest):\n", checks), "test.py"});
    const Build build = Must(RunCompileGate(Emulator().card().compiler(), task, source, {problem}));
    EXPECT_FALSE(build.finding) << task_name << ": " << build.finding->message();
  }
}

TEST_F(PythonAnswerTest, AReturnedOutputNeedsNoCopyOrSetUp) {
  for (const char* solve : {
           "def solve(x, eps): assert eps == 1e-5; return moved(x)",
           "def solve(x, /, unused=3): return {'y': moved(x.view(-1)).view(64, 64)}",
           "import os; os.environ['TRITON_INTERPRET'] = '1'; move = triton.jit(move.fn)\n"
           "def solve(x): return moved(x)",
           "from torch._C._dynamo.guards import _empty_strided_cuda as empty\n"
           "def solve(x): y = empty((64, 64), (64, 1), x.dtype); move[(1,)](x, y, 64); return y",
           "def solve(x, y): move[(1,)](x, y, 64); return y",
           "junk = torch.ones(9).cuda() + 1; out = torch.empty(64, 64, dtype=torch.bfloat16, "
           "device=0)\n"
           "def solve(x): move[(1,)](x, out, 64); return out,",
       }) {
    const ipc::Plan plan = PlanOf(absl::StrCat("\n", solve));
    EXPECT_EQ(StepsIn(plan.steps()), "move") << solve;
    EXPECT_EQ(plan.scratch_bytes_size() + plan.set_up_size(), 0) << solve;
  }
  EXPECT_EQ(StepsIn(PlanOf("\ndef solve(x): return moved(x).t()").steps()), "move kernelgate_copy");
  EXPECT_EQ(StepsIn(PlanOf("\ndef solve(x): return x").steps()), "copy");
}

TEST_F(PythonAnswerTest, SetUpHasOnlyWhatKeptAllocationsNeed) {
  const ipc::Plan plan = PlanOf(R"python(
table = moved(torch.arange(64.0).cuda())
cleared = torch.ones(64).cuda()
def solve(x):
    move[(1,)](table, cleared.zero_(), 64)
    return moved(x))python");
  EXPECT_EQ(StepsIn(plan.steps()), "memset move move");
  EXPECT_EQ(StepsIn(plan.set_up()), "copy move");
  EXPECT_EQ(plan.kept_scratch_size(), 1);
}

TEST_F(PythonAnswerTest, KeepsATableThatTheSameKernelWroteAndReads) {
  for (const char* python : {
           // At import, and through the same parameter.
           "\ntable = moved(torch.arange(64.0).cuda())\n"
           "def solve(x): move[(1,)](torch.empty_like(table), table, 64); return moved(x)",
           // In the first call, and through another parameter.
           "\nkept = []\n"
           "def solve(x):\n"
           "    if kept: moved(kept[0])\n"
           "    else: kept.append(moved(torch.arange(64.0).cuda()))\n"
           "    return moved(x)",
       }) {
    EXPECT_EQ(StepsIn(PlanOf(python).set_up()), "copy move") << python;
  }
}

TEST_F(PythonAnswerTest, AKeptTableIsThereForEachLaunch) {
  const std::string answer = PythonHistogram(
      {{"# TOP", "zeros = torch.tensor([0] * 4096, dtype=torch.int32, device='cuda')"},
       {"torch.zeros(bins, dtype=torch.int32, device=keys.device)", "zeros[:bins].clone()"}});
  EXPECT_TRUE(Got(TryOnce(Emulator(), "histogram", {1000, 50}, answer), v1::VERDICT_PASSED));
}

TEST_F(PythonAnswerTest, FreedTemporariesShareMemoryAndLiveOnesDoNot) {
  sizes_ = {4096, 16384};
  const ipc::Plan plan = PlanOf(R"python(
def solve(x):
    for _ in range(100):
        x = moved(x)
    return x)python");
  // Two tensors, and the gap between them.
  EXPECT_THAT(plan.scratch_bytes(), ElementsAre(2 * 4096 * 16384 * 2 + 256));

  const std::string answer = PythonHistogram({{"# END", R"python(live = []
    for turn in range(70):
        counts = counts.clone()
        live.append(counts)
        counts = torch.zeros_like(counts).copy_(counts)
    counts = live[0].clone()
    for one in live:
        one.zero_())python"}});
  EXPECT_TRUE(Got(TryOnce(Emulator(), "histogram", {1000, 50}, answer), v1::VERDICT_PASSED));
}

// The counts pass through each, and would not come out right if one of them went wrong.
TEST_F(PythonAnswerTest, FillsAndCopiesMoveTheRightValues) {
  const std::string answer = PythonHistogram({{"# END", R"python(wide = counts.new_full((50, 3), 7)
    wide[:, 1] = counts
    wide[:, ::2].fill_(-1)
    turned = wide.float().view(5, 10, 3).permute(2, 1, 0).contiguous()
    counts = turned[1].t().half().reshape(-1).int()
    saved = counts.clone()
    counts.copy_(torch.arange(50).flip(0))
    order = counts.clone()
    counts[:] = torch.tensor(1)
    by_order[(1,)](counts, saved, order, wide, torch.full((1,), 2.5, device="cuda").bool()))python"},
                                              {"# TOP", R"python(
@triton.jit
def by_order(counts, saved, order, wide, flag):
    at = tl.arange(0, 64)
    value = tl.load(saved + 49 - tl.load(order + at, at < 50), at < 50)
    value += tl.load(counts + at, at < 50) + tl.load(wide + 3 * at + 2, at < 50)
    tl.store(counts + at, value * tl.load(flag).to(tl.int32), at < 50)
)python"}});
  EXPECT_TRUE(Got(TryOnce(Emulator(), "histogram", {1000, 50}, answer), v1::VERDICT_PASSED));
  EXPECT_TRUE(Fails("\ndef solve(x): return x.to(torch.float8_e4m3fn).to(x.dtype)",
                    v1::VERDICT_COMPILE_ERROR, "aten::_to_copy"));
}

TEST_F(PythonAnswerTest, StreamsAndEventsOrderTheSteps) {
  const ipc::Plan plan = PlanOf(R"python(
def solve(x):
    first, side = moved(x), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        second, done = moved(first), side.record_event()
    moved(first)
    done.wait()
    return moved(second))python");
  ASSERT_EQ(plan.steps_size(), 4);
  EXPECT_THAT(plan.steps(1).after(), ElementsAre(0));
  EXPECT_THAT(plan.steps(2).after(), ElementsAre(0));
  EXPECT_THAT(plan.steps(3).after(), testing::UnorderedElementsAre(1, 2));
}

TEST_F(PythonAnswerTest, TheWaysOfKernelLibrariesWork) {
  const ipc::Plan plan = PlanOf(R"python(
@torch.library.custom_op("test::custom", mutates_args=())
def custom(x: torch.Tensor) -> torch.Tensor:
    return moved(x)

@torch.library.triton_op("test::wrapped", mutates_args=())
def wrapped(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    torch.library.wrap_triton(move)[(1,)](x, y, 64)
    return y

class Function(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return wrapped(custom(x.contiguous()))

def solve(x):
    assert torch.cuda.is_available() and torch.cuda.get_device_capability(x.device) == (9, 0)
    assert torch.cuda.get_device_properties(0).multi_processor_count == 132
    print(x)
    with torch.cuda.device(x.device), torch.inference_mode():
        y = Function.apply(x[None, ...].squeeze(0).to("cuda"))
    torch.cuda.synchronize()
    return y)python");
  EXPECT_EQ(StepsIn(plan.steps()), "move move");
}

TEST_F(PythonAnswerTest, LibraryStepsAreRecordedWhereTheyAreAllowed) {
  const Compiler& compiler = Emulator().card().compiler();
  const SourceSet source({R"python(
import torch
def solve(counts, n):
    return torch.cumsum(counts * 2, 0, out=counts))python",
                          "test.py"});
  const std::shared_ptr<const Frontend> frontend = Must(compiler.FrontendsFor(source, ""))[0];
  FrontendInput input = frontend->Control();
  input.sources = source;
  input.allows_library_steps = true;
  const Recording recording = Must(frontend->Run(sandbox_, compiler.target(), input)).recording;
  ASSERT_FALSE(recording.finding) << recording.finding->message();
  const auto& steps = recording.plans.at(0).steps();
  ASSERT_EQ(StepsIn(steps), "aten::mul.Tensor aten::cumsum.out");
  EXPECT_EQ(steps[0].library().arguments(), R"({"args":[{"tensor":0},2],"kwargs":{}})");
  EXPECT_EQ(steps[0].library().results(0).address(),
            ScratchMappings(recording.plans[0])[0].address());
  EXPECT_EQ(steps[1].library().results(0).address(), input.calls[0].arguments(0));
}

TEST_F(PythonAnswerTest, AutotunerPrunesDropsAndRunsItsHooks) {
  const ipc::Plan plan = PlanOf(R"python(
@triton.autotune(
    [triton.Config({"BLOCK": block}, num_warps=warps, pre_hook=lambda named: named["y"].zero_())
     for block, warps in ((16, 4), (32, 4), (64, 4), (128, 64), (256, 2), (512, 4))],
    ["N"], reset_to_zero=["y"], restore_value=["y"],
    prune_configs_by={"early_config_prune": lambda configs, named, **_: configs[:-1]})
@triton.heuristics({"EVEN": lambda named: named["N"] % named["BLOCK"] == 0})
@triton.jit
def tuned(y, N, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    tl.static_assert(BLOCK != 16)
    tl.store(y + tl.arange(0, BLOCK), EVEN)

def solve(y, N):
    tuned[(1,)](y, N))python");
  EXPECT_EQ(plan.configuration(), "BLOCK=32, num_warps=4, num_stages=3");
  ASSERT_EQ(plan.alternatives_size(), 2);
  EXPECT_EQ(plan.alternatives(1).configuration(), "BLOCK=256, num_warps=2, num_stages=3");
  EXPECT_EQ(StepsIn(plan.alternatives(1).steps()), "memset tuned");
  EXPECT_EQ(plan.alternatives(1).steps(1).launch().block().x(), 64U);
  EXPECT_EQ(plan.set_up_size(), 0);
}

TEST_F(PythonAnswerTest, SeveralAutotunersMakeFewPlans) {
  const std::string answer = R"python(
@triton.autotune([triton.Config({"BLOCK": 2**i}) for i in range(3)], ["turn"])
@triton.jit(do_not_specialize=["turn"])
def tuned(y, turn, BLOCK: tl.constexpr):
    tl.store(y + tl.arange(0, BLOCK), turn)

def solve(y):
    for turn in range(KEYS):
        tuned[(1,)](y, turn))python";
  EXPECT_EQ(PlanOf(absl::StrReplaceAll(answer, {{"KEYS", "2"}})).alternatives_size(), 8);
  EXPECT_EQ(PlanOf(absl::StrReplaceAll(answer, {{"KEYS", "9"}})).alternatives_size(), 2);
}

TEST_F(PythonAnswerTest, DescriptorsClustersAndDependentLaunchesAreRecorded) {
  const ipc::Plan plan = PlanOf(R"python(
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor
triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))

@triton.jit
def tiled(x, y, N):
    out = tl.make_tensor_descriptor(y, [N, N], [N, 1], [32, 64])
    out.store([0, 0], libdevice.tanh(x.load([0, 0]).to(tl.float32)).to(tl.bfloat16))

def solve(x, y, N):
    tiled[(3,)](TensorDescriptor.from_tensor(x.clone()[:48], [32, 64]), y, N)
    move[(3,)](x, y, 1024, num_ctas=2, launch_pdl=True))python");
  ASSERT_EQ(plan.tensor_maps_size(), 1);
  EXPECT_EQ(plan.tensor_maps(0).address(), ScratchMappings(plan)[0].address());
  EXPECT_THAT(plan.tensor_maps(0).sizes(), ElementsAre(64, 48));
  EXPECT_THAT(plan.tensor_maps(0).strides(), ElementsAre(128));
  EXPECT_THAT(plan.scratch_bytes(), ElementsAre(64 * 64 * 2, 3 * 128));
  const ipc::Plan::Launch& launch = plan.steps(2).launch();
  EXPECT_TRUE(launch.dependent());
  EXPECT_EQ(std::pair(launch.grid().x(), launch.cluster().x()), std::pair(6U, 2U));
}

TEST_F(PythonAnswerTest, CompilesForOtherChips) {
  for (const auto& [target, threads] :
       {std::pair("gfx942", 256U), {"sm_80", 128U}, {"sm_100", 128U}}) {
    target_ = target;
    EXPECT_EQ(PlanOf("\ndef solve(x): return moved(x)").steps(0).launch().block().x(), threads);
  }
}

}  // namespace
}  // namespace kernelgate
