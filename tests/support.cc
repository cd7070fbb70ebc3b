#include "tests/support.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace kernelgate {

const Installation& TestInstallation() {
  static const auto* const kInstallation = new Installation(Must(Installation::Find()));
  return *kInstallation;
}

const sandbox::Sandbox& TestSandbox() {
  static const auto* const kSandbox =
      new sandbox::Sandbox(Must(sandbox::Sandbox::Create(TestInstallation())));
  return *kSandbox;
}

const Task& TestTask(absl::string_view name) {
  static const auto* const kCatalog =
      new Catalog(Must(Catalog::Load(TestInstallation().tasks(), TestInstallation().references())));
  return *Must(kCatalog->Find(name));
}

Compiler TestCompiler(const worker::Target& target, CompilerLimits limits) {
  return {TestSandbox(), Must(Toolchain::Find(TestInstallation())), TestInstallation(), target,
          limits};
}

Grader& TestGrader(DeviceChoice device) {
  static auto* const kGraders = new std::map<DeviceChoice, std::unique_ptr<Grader>>();
  std::unique_ptr<Grader>& grader = (*kGraders)[device];
  if (grader == nullptr)
    grader = Must(Grader::Create(TestInstallation(), Must(OpenDevice(device))));
  return *grader;
}

std::string Edited(const std::string& path, const Edits& edits) {
  std::string text = Must(ReadFile(path));
  for (const auto& [from, to] : edits) {
    if (absl::StrReplaceAll({{from, to}}, &text) == 0)
      throw std::runtime_error("not found: " + from);
  }
  return text;
}

v1::Grade GradeText(Grader& grader, const std::string& task, const std::string& text) {
  return Must(grader.Grade(TestTask(task), Must(Source::FromBytes(text, "test.cu"))));
}

testing::AssertionResult Got(const v1::Grade& grade, v1::Verdict verdict,
                             const std::string& words) {
  const std::string text = grade.message() + "\n" + grade.diagnostics();
  const bool matches = grade.verdict() == verdict && absl::StrContains(text, words);
  return testing::AssertionResult(matches) << v1::Verdict_Name(grade.verdict()) << ": " << text;
}

void RequireGpu() {
  static const auto* const kStatus = new absl::Status(OpenDevice(DeviceChoice::kCuda).status());
  if (absl::IsUnavailable(*kStatus) && std::getenv("KERNELGATE_REQUIRE_GPU") == nullptr)
    GTEST_SKIP();
  ASSERT_OK(*kStatus);
}

}  // namespace kernelgate
