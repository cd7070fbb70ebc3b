// The emulator against the GPU: every solution in tasks/, on the same shapes and seeds.

#include <cmath>
#include <cstdio>

#include "graders/problems/problems.h"
#include "graders/problems/secrets.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

// In noise scales. The devices fuse and approximate differently, which flips a rounding here and
// there; an instruction that computed something else would move errors by whole scales.
constexpr double kLargestDifference = 0.1;

// It adds floats atomically, so even two runs on one GPU have unrelated errors. It must only pass.
constexpr char kSumsInAnyOrder[] = "tasks/weighted_histogram/naive.cu";

// The emulator runs no wgmma, so it cannot run the CUTLASS ones.
std::vector<std::string> EmulatedSolutions() {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::path& path : fs::recursive_directory_iterator("tasks", error)) {
    const bool is_source = path.extension() == ".cu" || path.extension() == ".hip";
    if (is_source && path.stem() != "reference" && path.stem() != "cutlass") paths.push_back(path);
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<v1::Trial> RunSolution(DeviceChoice device, const Task& task, const Source& source,
                                   int64_t seed) {
  Card& card = TestGrader(device).card();
  const Build build = Must(card.Compile(task, source, DrawProblems(task, false, seed).secret));
  if (build.finding) throw std::runtime_error(build.finding->message());
  const Card::Session session = Must(card.Begin(task, build.compilation.code));
  std::vector<v1::Trial> trials;
  for (const PlannedProblem& planned : build.planned_problems) {
    EXPECT_OK(session->Bind(planned.problem, planned.plan));
    trials.push_back(Must(session->RunTrial(seed, 0)));
    if (trials.back().verdict() != v1::VERDICT_PASSED)
      throw std::runtime_error(trials.back().DebugString());
  }
  return trials;
}

class AgreementTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { RequireGpu(); }
};
INSTANTIATE_TEST_SUITE_P(gpu, AgreementTest, testing::ValuesIn(EmulatedSolutions()));

TEST_P(AgreementTest, BothDevicesPassWithTheSameErrors) {
  const fs::path path = GetParam();
  const Task& task = TestTask(path.parent_path().filename().string());
  const Source source = {Edited(path), path.filename()};
  const int64_t seed = Must(DrawSecret());
  const std::vector<v1::Trial> emulated = RunSolution(DeviceChoice::kEmulator, task, source, seed);
  const std::vector<v1::Trial> real = RunSolution(DeviceChoice::kCuda, task, source, seed);
  ASSERT_EQ(emulated.size(), real.size());
  double largest = 0;
  for (size_t i = 0; i < real.size(); ++i) {
    const double difference = std::abs(emulated[i].rms_error() - real[i].rms_error());
    EXPECT_TRUE(difference <= kLargestDifference || path == kSumsInAnyOrder)
        << difference << " at " << real[i].DebugString();
    EXPECT_EQ(emulated[i].checked_elements(), real[i].checked_elements());
    largest = std::max(largest, difference);
  }
  std::printf("%s: %zu trials, rms errors differ by %.2g at most\n", path.c_str(), real.size(),
              largest);
}

}  // namespace
}  // namespace kernelgate
