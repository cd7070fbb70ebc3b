// A suite that runs gate 1 on each route. hipRTC's results are compile-only.

#ifndef KERNELGATE_TESTS_SUPPORT_ROUTES_H_
#define KERNELGATE_TESTS_SUPPORT_ROUTES_H_

#include <cstdlib>

#include "compiler/frontends/hip/toolchain.h"
#include "compiler/targets.h"
#include "graders/problems/problems.h"
#include "tests/support/support.h"

namespace kernelgate {

class OnRoute : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!for_amd()) return;
    const absl::Status found = hip::RtcToolchain::Find(TestInstallation(), "gfx90a").status();
    if (!found.ok() && std::getenv("KERNELGATE_REQUIRE_HIPRTC") == nullptr) GTEST_SKIP() << found;
  }
  static bool for_amd() { return GetParam() == "hiprtc"; }

  static ipc::Target target() { return Must(FindTarget(for_amd() ? "gfx90a" : "sm_90a")); }

  // On one shape.
  static Build Gate(const std::string& text, const std::string& name = "histogram") {
    const Task& task = TestTask(name);
    return Must(RunCompileGate(TestCompiler(target()), task, SourceSet({text, "test.cu"}),
                               {DrawProblems(task, false, 1).secret[0]}, {}, GetParam()));
  }
  static Build GateHistogram(const Edits& edits) { return Gate(Edited(kHistogram, edits)); }

  // For EXPECT_TRUE: the build has the verdict, and its message contains `words`.
  static testing::AssertionResult Found(const Build& build, v1::Verdict verdict,
                                        const std::string& words = "") {
    v1::Grade grade;
    grade.set_verdict(build.finding ? build.finding->verdict() : v1::VERDICT_PASSED);
    if (build.finding) grade.set_message(build.finding->message());
    return Got(grade, verdict, words) << build.compilation.diagnostics;
  }
};

#define ON_EACH_ROUTE(suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(By, suite, testing::Values("nvrtc", "nvcc", "hiprtc"), \
                           [](const auto& test) { return test.param; })

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_ROUTES_H_
