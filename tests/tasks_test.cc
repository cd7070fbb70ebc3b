#include <set>

#include "graders/problems.h"
#include "proto/describe.h"
#include "tasks/definition.h"
#include "tasks/expression.h"
#include "tasks/prompt.h"
#include "tests/support.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

constexpr const char* kTasks[] = {"attention_decode", "gemm",    "histogram",
                                  "rmsnorm",          "softmax", "swiglu_mlp"};

TEST(ExpressionTest, EvaluatesOrExplains) {
  const v1::Problem problem = TestTask("rmsnorm").MakeProblem({3, 16}, "");
  EXPECT_EQ(Must(EvaluateExpression(" 2 + M * (N - 1) / 4 - 1 ", problem)), 12);
  for (const char* bad : {"", "M +", "(M", "M N", "K", "N / (M - 3)", "4000000000 * 4000000000"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(EvaluateExpression(bad, problem).status())) << bad;
  }
}

TEST(DefinitionTest, MistakesAreNamed) {
  const std::tuple<const char*, const char*, const char*> mistakes[] = {
      {"family:", "famly:", "line 5"},
      {"format_version: 1", "format_version: 2", "format_version"},
      {"name: \"w\"", "name: \"x\"", "x is taken"},
      {"name: \"w\"", "name: \"w; }\"", "not an identifier"},
      {"shape: [\"N\"]", "shape: [\"Q\"]", "no dimension `Q`"},
      {"[128, 4096]", "[128, 4097]", "timed case 2"},
      {"[128, 4096]", "[128]", "one size for each"},
      {"width: \"N\"", "width: \"8\"", "size of y"},
      {"stages { name: \"y\"", "stages { name: \"z\"", "output y"}};
  for (const auto& [from, to, words] : mistakes) {
    const auto parsed = ParseDefinition(Edited("tasks/rmsnorm/task.textproto", {{from, to}}));
    EXPECT_THAT(std::string(parsed.status().message()), HasSubstr(words));
  }
}

TEST(CatalogTest, VersionFollowsAllThatDecidesAVerdict) {
  const TempDir folder = Must(TempDir::Create());
  std::filesystem::copy("tasks/rmsnorm", folder.path() / "rmsnorm");
  std::filesystem::copy("references", folder.path() / "shared");
  const auto version_after_editing = [&](const char* file) {
    EXPECT_OK(WriteFile(folder.path() / file, Edited(folder.path() / file) + "\n"));
    return Must(Catalog::Load(folder.path(), folder.path() / "shared"))
        .tasks()
        .at("rmsnorm")
        .version;
  };
  std::set<std::string> versions = {TestTask("rmsnorm").version};
  EXPECT_TRUE(versions.contains(version_after_editing("rmsnorm/fast.cu")));
  for (const char* file : {"rmsnorm/task.textproto", "rmsnorm/reference.cu", "shared/real.cuh"}) {
    EXPECT_TRUE(versions.insert(version_after_editing(file)).second) << file;
  }
}

// The folder is as format 1 wrote it, and must never be edited.
TEST(CatalogTest, TaskOfFormatOneStillGrades) {
  const Catalog catalog =
      Must(Catalog::Load("tests/data/tasks_v1", TestInstallation().references()));
  const Task& task = *Must(catalog.Find("scale"));
  Grader& grader = TestGrader(DeviceChoice::kEmulator);
  EXPECT_TRUE(Got(Must(grader.Grade(task, {task.naive_source, "naive.cu"})), v1::VERDICT_PASSED));
  const std::string wrong =
      Edited("tests/data/tasks_v1/scale/naive.cu", {{"factor * x", "1.00001f * factor * x"}});
  EXPECT_TRUE(Got(Must(grader.Grade(task, {wrong, "wrong.cu"})), v1::VERDICT_WRONG_ANSWER));
}

TEST(PromptTest, HasTheSignatureDomainAndRoundings) {
  const std::string prompt = WritePrompt(TestTask("rmsnorm"), "a GPU");
  EXPECT_THAT(prompt,
              HasSubstr("extern \"C\" void solve(const __nv_bfloat16* x, const __nv_bfloat16* w, "
                        "__nv_bfloat16* y, int M, int N, float eps, cudaStream_t stream);"));
  for (const char* part : {"8 <= N <= 16384, a multiple of 8", "M * N <= 67108864", "M=4096 N=1152",
                           "rounded to bf16"}) {
    EXPECT_THAT(prompt, HasSubstr(part));
  }
}

TEST(ProblemsTest, AreInTheDomainAndCoverItsEdges) {
  for (const char* name : kTasks) {
    const Task& task = TestTask(name);
    std::set<std::string> shapes;
    for (int seed = 0; seed < 30; ++seed) {
      const ProblemSet small = DrawProblems(task, false, seed);
      ASSERT_GE(small.secret.size(), 8U) << name;
      std::set<std::string> distributions;
      for (const v1::Problem& problem : small.secret) {
        EXPECT_TRUE(task.Contains(problem) && IsSmall(task, problem)) << DescribeProblem(problem);
        shapes.insert(DescribeShape(problem));
        distributions.insert(problem.distribution());
      }
      EXPECT_EQ(static_cast<int>(distributions.size()), task.definition.distributions_size());

      std::set<int> at_maximum;
      for (const v1::Problem& problem : DrawProblems(task, true, seed).secret) {
        EXPECT_TRUE(task.Contains(problem)) << DescribeProblem(problem);
        for (int i = 0; i < problem.dimensions_size(); ++i) {
          if (problem.dimensions(i).size() == task.definition.dimensions(i).max())
            at_maximum.insert(i);
        }
      }
      EXPECT_EQ(static_cast<int>(at_maximum.size()), task.definition.dimensions_size()) << name;
    }
    EXPECT_GT(shapes.size(), 150U) << name;
  }
}

}  // namespace
}  // namespace kernelgate
