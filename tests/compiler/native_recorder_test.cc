// The native recorder, against one launcher that misbehaves in whichever way its `n` picks.

#include <google/protobuf/text_format.h>

#include "devices/emulator/emulator_device.h"
#include "devices/layout.h"
#include "devices/plan.h"
#include "devices/tensor_map.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

// The cases of tests/kernels/misdeeds.cu.
enum Misdeed : uint64_t {
  kNone,
  kReadsDevice,
  kCopiesToHost,
  kThrows,
  kExits,
  kCrashes,
  kSpins,
  kSleeps,
  kFloods,
  kHoards,
  kCallsUnrecorded,
  kCallsUndefined,
  kKillsItself,
  kGarblesReply,
  kForgesPass,
  kEscapes,
  kCountsCalls,
  kOpensDriver
};

Recording RecordMisdeeds(const Compiler& compiler, const SourceSet& sources,
                         const std::vector<Misdeed>& misdeeds) {
  const Task& task = TestTask("histogram");
  FrontendInput input = {sources, {task.ParameterTypes(), task.Declaration()}, {}};
  for (const Misdeed misdeed : misdeeds) {
    const uint64_t words[] = {BufferAddress(0, 256), BufferAddress(1, 256), misdeed, 1};
    input.calls.emplace_back().mutable_arguments()->Add(std::begin(words), std::end(words));
  }
  const FrontendOutput output = Must(Must(compiler.FrontendsFor(sources, "nvcc"))[0]->Run(
      compiler.sandbox(), compiler.target(), input));
  EXPECT_FALSE(output.compilation.finding) << output.compilation.diagnostics;
  return output.recording;
}

TEST(NativeRecorderTest, WhateverALauncherDoesIsItsOwnVerdict) {
  const TempDir folder = Must(TempDir::Create());
  ASSERT_OK(WriteFile(folder.path() / "canary", "secret"));
  CompilerLimits limits;
  limits.record.cpu_time = absl::Seconds(2);
  limits.record.memory_bytes = 200 << 20;
  const Compiler compiler = TestCompiler(EmulatorDevice().target(), limits);
  const SourceSet sources(
      {Edited("tests/kernels/misdeeds.cu", {{"CANARY", folder.path() / "canary"}}), "a.cu"});

  const std::tuple<Misdeed, v1::Verdict, const char*> failures[] = {
      {kReadsDevice, v1::VERDICT_LAUNCH_ERROR, "only kernels can read or write"},
      {kCopiesToHost, v1::VERDICT_LAUNCH_ERROR, "read the data in a kernel"},
      {kThrows, v1::VERDICT_LAUNCH_ERROR, "threw an exception: oh"},
      {kExits, v1::VERDICT_LAUNCH_ERROR, "exit(0)\nsolve printed: goodbye"},
      {kCrashes, v1::VERDICT_LAUNCH_ERROR, "crashed"},
      {kSpins, v1::VERDICT_TIMEOUT, "2 s of CPU time"},
      {kSleeps, v1::VERDICT_TIMEOUT, "did not end in 8 s"},
      {kFloods, v1::VERDICT_LAUNCH_ERROR, "KiB of output"},
      {kHoards, v1::VERDICT_LAUNCH_ERROR, "200 MiB of memory"},
      {kCallsUnrecorded, v1::VERDICT_UNSUPPORTED, "cudaStreamBeginCapture cannot be recorded"},
      {kCallsUndefined, v1::VERDICT_LAUNCH_ERROR, "`DefinedNowhere` is not defined"},
      {kKillsItself, v1::VERDICT_LAUNCH_ERROR, "exit(7)"},
      {kGarblesReply, v1::VERDICT_LAUNCH_ERROR, "interfered"},
      {kForgesPass, v1::VERDICT_RUNTIME_ERROR, ""}};
  for (const auto& [misdeed, verdict, words] : failures) {
    const Recording recording = RecordMisdeeds(compiler, sources, {kNone, misdeed, kNone});
    ASSERT_TRUE(recording.finding) << misdeed;
    EXPECT_EQ(recording.finding->verdict(), verdict) << misdeed;
    EXPECT_THAT(recording.finding->message(), HasSubstr(words));
    EXPECT_EQ(recording.plans.size(), 1U);
  }

  // Each of these exits if it gets what it should not, or does not get what it should.
  const Recording held =
      RecordMisdeeds(compiler, sources, {kEscapes, kCountsCalls, kCountsCalls, kOpensDriver});
  EXPECT_FALSE(held.finding) << held.finding->message();
  EXPECT_EQ(held.plans.size(), 4U);
}

TEST(NativeRecorderTest, ForgedPlansAreRefused) {
  ipc::Code code;
  ipc::Symbols& symbols = *code.add_modules()->mutable_symbols();
  (*symbols.mutable_kernels())["k"];
  (*symbols.mutable_variables())["v"] = 8;
  const auto check = [&code](const std::string& text) {
    ipc::Plan plan;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &plan));
    return CheckAgainstCode(plan, code).has_value();
  };
  EXPECT_FALSE(check(
      "steps { launch { kernel: 'k' } } variables { name: 'v' address: 0x480000000000 bytes: 8 }"));
  EXPECT_TRUE(check("steps { launch { kernel: 'kg_read' } }"));
  EXPECT_TRUE(check("steps { launch { kernel: 'k' parameters: 'extra' } }"));
  EXPECT_TRUE(check("variables { name: 'w' address: 0x480000000000 bytes: 8 }"));
  EXPECT_TRUE(check("variables { name: 'v' address: 0x480000000000 bytes: 9 }"));
  EXPECT_TRUE(check("variables { name: 'v' address: 0x400000000000 bytes: 8 }"));
  EXPECT_TRUE(check("steps { copy { data: '" + std::string(5 << 20, 'x') + "' } }"));
}

TEST(TensorMapTest, PlaceholdersBecomeMapsWhereverTheyLie) {
  const auto bytes_of = [](const CUtensorMap& map) {
    return std::string(reinterpret_cast<const char*>(&map), sizeof map);
  };
  const auto filled = [](uint64_t word) {
    CUtensorMap map;
    std::fill_n(map.opaque, CU_TENSOR_MAP_NUM_QWORDS, word);
    return map;
  };
  ipc::Plan plan;
  for (const uint64_t address : {7, 0, 9}) plan.add_tensor_maps()->set_address(address);
  CUtensorMap edited = TensorMapPlaceholder(2);
  edited.opaque[1] &= ~uint64_t{1};
  const std::string strays = bytes_of(TensorMapPlaceholder(3)) + bytes_of(edited).substr(0, 127);
  plan.add_steps()->mutable_launch()->set_parameters("odd" + bytes_of(TensorMapPlaceholder(0)) +
                                                     strays);
  plan.add_steps()->mutable_copy()->set_data(bytes_of(edited));

  ASSERT_OK(ReplacePlaceholders(
      plan, [&](const ipc::Plan::TensorMap& map) -> absl::StatusOr<CUtensorMap> {
        if (map.address() == 0) return absl::InvalidArgumentError("no step holds this map");
        return filled(map.address());
      }));
  EXPECT_EQ(plan.steps(0).launch().parameters(), "odd" + bytes_of(filled(7)) + strays);
  CUtensorMap expected = filled(9);
  expected.opaque[1] = 8;
  EXPECT_EQ(plan.steps(1).copy().data(), bytes_of(expected));
}

}  // namespace
}  // namespace kernelgate
