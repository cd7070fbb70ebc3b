// What the tests share. They run from the top of the source tree.

#ifndef KERNELGATE_TESTS_SUPPORT_SUPPORT_H_
#define KERNELGATE_TESTS_SUPPORT_SUPPORT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/catalog.h"
#include "devices/choice.h"
#include "graders/grader.h"

#define EXPECT_OK(status) EXPECT_EQ((status), absl::OkStatus())
#define ASSERT_OK(status) ASSERT_EQ((status), absl::OkStatus())

namespace kernelgate {

inline constexpr char kExampleTask[] = "examples/tasks/l2_normalize";
inline constexpr char kHistogram[] = "tests/kernels/histogram.cu";

// Throws, which fails the test, if there is no value.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

const Installation& TestInstallation();
const sandbox::Sandbox& TestSandbox();
const Catalog& TestCatalog();
const Task& TestTask(absl::string_view name);
Compiler TestCompiler(const ipc::Target& target, CompilerLimits limits = {});
// One for each device, made when first used.
Grader& TestGrader(DeviceChoice device);

// Replacements, each of text that must be there.
using Edits = std::vector<std::pair<std::string, std::string>>;
std::string Edited(const std::string& path, const Edits& edits = {});

ipc::Answer AnswerOf(const Source& source);

// Makes the call as a private server does, but with the grader's own compiler and its limits.
absl::StatusOr<ipc::CallResult> CallOn(Grader& grader, const Task& task, const ipc::Call& call,
                                       const CallListener& listener = {});

// As in GradeSpec.
struct SpecOptions {
  std::string baseline = "";
  std::string route = "";
  bool thorough = false;
  std::vector<std::string> others = {};
  std::optional<Source> base = std::nullopt;
};

// These four make a call for CallOn.
absl::StatusOr<v1::Grade> GradeOn(Grader& grader, const Task& task, const Source& source,
                                  const SpecOptions& options = {},
                                  const CallListener& listener = {});
absl::StatusOr<v1::Trial> ReplayOn(Grader& grader, const Task& task, const Source& source,
                                   const v1::Trial& trial);
// An empty `target` is the grader's own.
absl::StatusOr<v1::Grade> CompileOn(Grader& grader, const Task& task, const Source& source,
                                    const std::string& target, const std::string& route);
v1::Grade GradeText(Grader& grader, const std::string& task, const std::string& text);

// For EXPECT_TRUE: the grade has the verdict, and its message or diagnostics contain `words`.
testing::AssertionResult Got(const v1::Grade& grade, v1::Verdict verdict,
                             const std::string& words = "");

// Call it in SetUp. Skips the test without a GPU, or fails it if KERNELGATE_REQUIRE_GPU is set.
void RequireGpu();

// Likewise without an AMD GPU, unless KERNELGATE_REQUIRE_AMD is set.
void RequireAmd();

// Likewise without PyTorch, unless KERNELGATE_REQUIRE_PYTORCH is set.
void RequirePyTorch();

// Likewise if it is not `present`, unless KERNELGATE_REQUIRE_SERVICES is set.
void RequireService(bool present, const char* name);

// A copy of a task's folder, under its own name, that a test can edit.
class TaskCopy {
 public:
  explicit TaskCopy(const std::filesystem::path& original);

  const std::filesystem::path& path() const { return path_; }
  void Edit(const char* file, const Edits& edits) const;
  absl::StatusOr<Task> Load() const;

 private:
  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path path_;
};

// A suite that runs on each device. Tests that need an NVIDIA GPU have "gpu" in their names, and
// the names of those that need an AMD GPU end in "/amd".
class OnDevice : public testing::TestWithParam<DeviceChoice> {
 protected:
  void SetUp() override {
    if (on_amd()) return RequireAmd();
    if (on_gpu()) RequireGpu();
  }
  static bool on_gpu() { return GetParam() != DeviceChoice::kEmulator; }
  static bool on_amd() { return GetParam() == DeviceChoice::kHip; }
  static v1::Grade Grade(const std::string& task, const std::string& text) {
    return GradeText(TestGrader(GetParam()), task, text);
  }
};

std::string DeviceName(const testing::TestParamInfo<DeviceChoice>& test);

#define ON_EACH_DEVICE(suite)                                                            \
  INSTANTIATE_TEST_SUITE_P(                                                              \
      On, suite,                                                                         \
      testing::Values(DeviceChoice::kEmulator, DeviceChoice::kCuda, DeviceChoice::kHip), \
      DeviceName)

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_SUPPORT_H_
