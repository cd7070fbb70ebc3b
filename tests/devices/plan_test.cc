// Plans as data: the order that streams give them, and their validation.

#include "devices/plan.h"

#include <google/protobuf/text_format.h>

#include "absl/strings/str_replace.h"
#include "compiler/record/stream_order.h"
#include "devices/emulator/emulator_device.h"
#include "graders/session/buffers.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(StreamOrderTest, ForksAndJoinsThroughEvents) {
  StreamOrder order;
  const uint64_t main = order.CreateStream(true);
  const uint64_t side = order.CreateStream(false);
  const uint64_t event = order.CreateEvent();
  EXPECT_THAT(order.AddStep(main), IsEmpty());
  order.RecordEvent(event, main);
  EXPECT_THAT(order.AddStep(main), ElementsAre(0));
  order.WaitForEvent(side, event);
  EXPECT_THAT(order.AddStep(side), ElementsAre(0));
  order.RecordEvent(event, side);
  order.WaitForEvent(main, event);
  EXPECT_THAT(order.AddStep(main), ElementsAre(2, 1));
}

TEST(StreamOrderTest, DefaultStreamOrdersOnlyBlockingStreams) {
  StreamOrder order;
  const uint64_t blocking = order.CreateStream(true);
  const uint64_t independent = order.CreateStream(false);
  order.AddStep(blocking);
  EXPECT_THAT(order.AddStep(independent), IsEmpty());
  EXPECT_THAT(order.AddStep(0), ElementsAre(0));
  EXPECT_THAT(order.AddStep(blocking), ElementsAre(2));
  EXPECT_THAT(order.AddStep(independent), ElementsAre(1));
  order.SynchronizeDevice();
  EXPECT_THAT(order.AddStep(order.CreateStream(false)), ElementsAre(4, 3));
}

// What validation says of a plan for a histogram of 100 keys in 10 bins, or "".
std::string Objection(const std::string& text) {
  const Task& task = TestTask("histogram");
  const std::vector<ipc::Mapping> buffers = ArgumentMappings(task, task.MakeProblem({100, 10}, ""));
  ipc::Plan plan;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      absl::StrReplaceAll(text, {{"KEYS", std::to_string(buffers[0].address())},
                                 {"COUNTS", std::to_string(buffers[1].address())},
                                 {"ONE", "{ x: 1 y: 1 z: 1 }"}}),
      &plan));
  ipc::Code code;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "modules { symbols { kernels { key: 'k' value {} } variables { key: 'v' value: 8 } } }"
      "modules { symbols { kernels { key: 'k' value { parameters { bytes: 4 } } }"
      "                    kernels { key: 'second' value {} } variables { key: 'v' value: 4 } } }",
      &code));
  return ValidatePlan(plan, code, buffers, EmulatorDevice().target())
      .value_or(ipc::Fault())
      .message();
}

TEST(PlanTest, ValidationRefusesWhatAForgedPlanCouldAsk) {
  EXPECT_EQ(
      Objection("steps { copy { destination: COUNTS source: KEYS bytes: 40 } } "
                "steps { launch { kernel: 'k' grid ONE block ONE } after: 0 } scratch_bytes: 1"),
      "");
  const std::pair<const char*, const char*> forged[] = {
      {"steps { memset { address: COUNTS bytes: 41 } }", "past the end of `counts`"},
      {"steps { memset { address: COUNTS bytes: 18446744073709551615 } }", "past the end"},
      {"steps { memset { address: KEYS bytes: 4 } }", "read-only"},
      {"steps { copy { destination: COUNTS source: 4096 bytes: 4 } }", "no device buffer"},
      {"steps { copy { destination: COUNTS data: 'a' bytes: 4 } }", "malformed"},
      {"steps { }", "malformed"},
      {"steps { launch { kernel: 'k' grid ONE block ONE } after: 0 }", "out of order"},
      {"steps { launch { kernel: 'k' grid { x: 1 y: 65536 z: 1 } block ONE } }",
       "y must be from 1 to 65535"},
      {"steps { launch { kernel: 'k' grid ONE block { x: 64 y: 64 z: 1 } } }", "more than 1024"},
      {"steps { launch { kernel: 'k' grid ONE block ONE shared_bytes: 999999 } }", "shared memory"},
      {"scratch_bytes: [1, 18446744073709551615]", "more than 4 GiB"},
      {"scratch_bytes: 0", "empty allocation"}};
  for (const auto& [plan, words] : forged) EXPECT_THAT(Objection(plan), HasSubstr(words));
}

TEST(PlanTest, EachLaunchAndVariableMustBeInTheModuleThatItNames) {
  const auto launch = [](const std::string& fields) {
    return Objection("steps { launch { grid ONE block ONE " + fields + " } }");
  };
  EXPECT_EQ(launch("kernel: 'second' module: 1"), "");
  EXPECT_EQ(launch("kernel: 'k' module: 1 parameters: 'four'"), "");
  EXPECT_THAT(launch("kernel: 'k' parameters: 'four'"), HasSubstr("parameters"));
  for (const std::string module : {"0", "2", "4294967295"}) {
    EXPECT_THAT(launch("kernel: 'second' module: " + module), HasSubstr("the module lacks"));
  }

  const auto second_variable = [](const std::string& fields) {
    return Objection(
        "variables { name: 'v' address: 0x480000000000 bytes: 8 } variables { name: 'v' bytes: 4 " +
        fields + " }");
  };
  EXPECT_EQ(second_variable("module: 1 address: 0x490000000000"), "");
  EXPECT_THAT(second_variable("module: 1 address: 0x480000000004"), HasSubstr("overlap"));
  for (const std::string module : {"0", "2", "4294967295"}) {
    EXPECT_THAT(second_variable("address: 0x490000000000 module: " + module),
                HasSubstr("the module lacks"));
  }
}

TEST(PlanTest, JobCannotForgeAPassInAFault) {
  ipc::RunnerReply reply;
  EXPECT_FALSE(FindingIn(reply));
  reply.mutable_fault()->set_verdict(v1::VERDICT_PASSED);
  EXPECT_EQ(FindingIn(reply).value().verdict(), v1::VERDICT_RUNTIME_ERROR);
}

}  // namespace
}  // namespace kernelgate
