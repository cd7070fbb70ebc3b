// What recorded results cannot show of matrix instructions and asynchronous copies: when things
// happen, what faults, and what is refused.

#include "absl/strings/str_cat.h"
#include "devices/emulator/machine.h"
#include "tests/support/support.h"

namespace kernelgate::emulator {
namespace {

constexpr int64_t kSteps = 1'000'000;
constexpr char kProduct[] =
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r1, %r2, %r3, %r4}, {%r5, %r5}, {%r5}, "
    "{%r1, %r2, %r3, %r4};";
constexpr char kLoadFragment[] = "wmma.load.a.sync.aligned.row.m16n16k16.shared.s8 {%r1, %r2}, ";
constexpr char kLoadSquare[] = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, ";
constexpr char kCopy[] = "cp.async.ca.shared.global ";

// `data` holds 1, 2, 3, 4, 5. %r0 is the thread's index.
std::optional<Stop> RunThreads(const std::string& body, uint32_t threads, int64_t& steps) {
  const auto machine =
      Must(Machine::Load(".global .align 16 .u32 data[5] = {1, 2, 3, 4, 5};\n"
                         ".entry k() { .reg .b32 %r<8>; .reg .b64 %w<2>; .reg .pred %p;"
                         ".shared .align 16 .b8 tile[256]; mov.u32 %r0, %tid.x;" +
                         body + "}"));
  return machine->Launch(*machine->module().FindFunction("k"), {{1, 1, 1}, {threads, 1, 1}, 0, ""},
                         steps);
}

// "ends", or else the kind of stop and its message.
std::string Outcome(const std::string& body, uint32_t threads = 32) {
  constexpr const char* kKinds[] = {"fault: ", "unsupported: ", "out of steps: "};
  int64_t steps = kSteps;
  const std::optional<Stop> stop = RunThreads(body, threads, steps);
  return stop ? kKinds[stop->kind] + stop->message : "ends";
}

void ExpectOutcome(const std::string& body, const std::string& start, uint32_t threads = 32) {
  EXPECT_THAT(Outcome(body, threads), testing::StartsWith(start)) << body;
}

// Traps unless the tile's first words are these.
std::string Holds(std::initializer_list<int> words) {
  std::string code;
  int offset = 0;
  for (const int word : words) {
    absl::StrAppend(&code, "ld.shared.b32 %r7, [tile+", offset, "]; setp.ne.s32 %p, %r7, ", word,
                    "; @%p trap;");
    offset += 4;
  }
  return code;
}

std::string CopyWord(int index) {
  return absl::StrCat(kCopy, "[tile+", 4 * index, "], [data+", 4 * index, "], 4;");
}

TEST(EmulatorMatrixTest, NeedsTheWholeWarp) {
  ExpectOutcome(kProduct, "ends", 64);
  ExpectOutcome(kProduct, "fault: mma needs all 32 threads of a warp, but only 8 reached it", 40);
  const std::string split = "setp.lt.u32 %p, %r0, 5;";
  ExpectOutcome(split + "@%p " + kProduct, "fault: mma needs all 32 threads of a warp, but only 5");
  ExpectOutcome(split + "@%p " + kProduct + "@!%p " + kProduct, "fault: deadlock");
  ExpectOutcome(split + "@%p bra late; meet: " + kProduct + "ret; late: bra meet;", "ends");
}

TEST(EmulatorMatrixTest, CostsStepsInProportionToItsWork) {
  const auto cost = [](const std::string& body) {
    int64_t with = kSteps;
    int64_t without = kSteps;
    EXPECT_FALSE(RunThreads(body, 32, with) || RunThreads("", 32, without));
    return without - with;
  };
  EXPECT_GE(cost(kProduct), 16 * 8 * 8 / 32);
  EXPECT_EQ(cost("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r1, %r2}, "
                 "{%r5, %r5, %r5, %r5}, {%r5, %r5}, {%r1, %r2};"),
            2 * cost(kProduct));
  ExpectOutcome(absl::StrCat("again: ", kProduct, "bra again;"), "out of steps");
}

TEST(EmulatorMatrixTest, BoundsAndAlignmentAreExact) {
  const std::string fragment = kLoadFragment;
  ExpectOutcome(fragment + "[tile];", "ends");
  ExpectOutcome(fragment + "[tile+16];",
                "fault: wmma.load: illegal read of 16 bytes at offset 256");
  ExpectOutcome(fragment + "[tile+8];", "fault: wmma.load: misaligned row 0");
  ExpectOutcome(fragment + "[tile], 8;", "fault: wmma.load: misaligned row 1");
  ExpectOutcome(fragment + "[tile], %r0;", "fault: wmma.load: the threads of a warp differ");

  const std::string square = kLoadSquare;
  const std::string rows = "mov.u32 %r6, tile; mad.lo.u32 %r6, %r0, 16, %r6;";
  ExpectOutcome(rows + square + "[%r6+128];", "ends");  // Only eight lanes' addresses count.
  ExpectOutcome(rows + square + "[%r6+144];",
                "fault: ldmatrix: illegal read of 16 bytes at offset 256");
  ExpectOutcome(square + "[tile+8];", "fault: ldmatrix: misaligned read of 16 bytes");
  ExpectOutcome("stmatrix.sync.aligned.m8n8.x1.b16 [data], {%r1};", "fault: stmatrix: the address");

  const std::string copy = kCopy;
  ExpectOutcome(copy + "[tile+240], [data+16], 16, 4;", "ends");
  ExpectOutcome(copy + "[tile], [data+4096], 16, 0;", "ends");
  ExpectOutcome(copy + "[tile], [data+16], 16, 5;", "fault: cp.async: illegal read of 5 bytes");
  ExpectOutcome(copy + "[tile+256], [data], 4, 0;", "fault: cp.async: illegal write of 4 bytes");
  ExpectOutcome(copy + "[tile+4], [data], 8;", "fault: cp.async: misaligned write of 8 bytes");
  ExpectOutcome(copy + "[tile], [data+4], 8;", "fault: cp.async: misaligned read of 8 bytes");
  ExpectOutcome(copy + "[tile], [data], 4, %r0;", "fault: cp.async: a source of 5 bytes");
}

TEST(EmulatorMatrixTest, ACopyLandsOnlyWhenItIsWaitedFor) {
  const std::string commit = "cp.async.commit_group;";
  const std::string three = "st.shared.v4.b32 [tile], {9, 9, 9, 9};" + CopyWord(0) + commit +
                            CopyWord(1) + commit + CopyWord(2);
  ExpectOutcome(three + Holds({1}), "fault: the code executed a trap");
  ExpectOutcome(three + "bar.sync 0; cp.async.wait_group 2;" + Holds({-1, -1, -1, 9}) +
                    "cp.async.wait_group 1;" + Holds({1, -1, -1}) + "cp.async.wait_group 0;" +
                    Holds({1, 2, -1}) + "cp.async.wait_all;" + Holds({1, 2, 3, 9}),
                "ends");
  // An empty group counts, and a copy that changes nothing hides nothing.
  ExpectOutcome(CopyWord(0) + commit + commit + "cp.async.wait_group 1;" + CopyWord(0) + Holds({1}),
                "ends");
  // A thread waits only for its own.
  ExpectOutcome(
      "setp.eq.u32 %p, %r0, 0; @%p " + CopyWord(0) + "@!%p cp.async.wait_all;" + Holds({-1}),
      "ends");
  const auto after = [](size_t more) {
    return absl::StrCat(CopyWord(0), "mov.u32 %r1, 0; again:", CopyWord(1),
                        "add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, ", more, "; @%p bra again;");
  };
  ExpectOutcome(after(CopyQueue::kMaxInFlight - 1) + Holds({-1}), "ends");
  ExpectOutcome(after(CopyQueue::kMaxInFlight) + Holds({1}), "ends");
}

TEST(EmulatorMatrixTest, AnMbarrierLandsItsCopiesWhenItsPhaseIsSeenToEnd) {
  const std::string init = "mbarrier.init.shared.b64 [tile+64], 2;";
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [tile+64]";
  const std::string test = "mbarrier.test_wait.parity.shared.b64 %p, [tile+64], 0;";
  ExpectOutcome(init + CopyWord(0) + "cp.async.mbarrier.arrive.noinc.shared.b64 [tile+64];" +
                    CopyWord(1) + test + Holds({-1}) + arrive + ";" + Holds({-1}) + test +
                    Holds({1, -1}),
                "ends", 1);
  ExpectOutcome(test, "fault: mbarrier: not initialised");
  ExpectOutcome(init + "mbarrier.inval.shared.b64 [tile+64];" + test, "fault: mbarrier: not init");
  ExpectOutcome(init + arrive + ", 3;", "fault: mbarrier: a count of 3 is not from 1 to 2");
  ExpectOutcome(init + "again:" + test + "@!%p bra again;", "out of steps");
}

TEST(EmulatorMatrixTest, ThreadsThatWaitAtAnMbarrierLetTheOthersRun) {
  const auto wait = [](const std::string& label) {
    return label + ": mbarrier.try_wait.parity.shared.b64 %p, [tile], 0; @!%p bra " + label +
           "; ret;";
  };
  // The last thread arrives, from a place after those at which its neighbours spin.
  int64_t steps = 500;
  EXPECT_FALSE(
      RunThreads("mbarrier.init.shared.b64 [tile], 1; bar.sync 0;"
                 "setp.eq.u32 %p, %r0, 63; @%p bra last; setp.gt.u32 %p, %r0, 40; @%p bra second;" +
                     wait("first") + wait("second") + "last: mbarrier.arrive.shared.b64 _, [tile];",
                 64, steps));
}

TEST(EmulatorMatrixTest, LaunchesNeverOverlapAndTheTimerAdvances) {
  ExpectOutcome("griddepcontrol.launch_dependents; griddepcontrol.wait;", "ends");
  ExpectOutcome(
      "mov.u64 %w0, %globaltimer; mov.u64 %w1, %globaltimer; setp.le.u64 %p, %w1, %w0; @%p trap;",
      "ends");
}

TEST(EmulatorMatrixTest, OtherFormsAreUnsupported) {
  const std::string operands = " {%r1, %r2, %r3, %r4}, {%r5, %r5}, {%r5}, {%r1, %r2, %r3, %r4}";
  for (const std::string& form : std::vector<std::string>{
           "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %w0, %w1, 1, 1, 1, 0, 0",
           "wgmma.commit_group.sync.aligned",
           "wgmma.wait_group.sync.aligned 0",
           "cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 16",
           "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%w0, {%r1}], [tile]",
           "cp.async.bulk.prefetch.L2.global [data], 16",
           "cp.async.bulk.commit_group",
           "cp.async.bulk.wait_group 0",
           "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [data], [tile], 16",
           "prefetch.tensormap [%w0]",
           "fence.proxy.tensormap::generic.acquire.gpu [%w0], 128",
           "fence.proxy.async",
           "mbarrier.arrive.expect_tx.shared.b64 _, [tile], 16",
           "mbarrier.arrive.shared::cluster.b64 _, [tile]",
           "cp.async.cg.shared.global [tile], [data], 8",
           "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r1, %r2}, [tile]",
           "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1}, [tile]",
           "wmma.load.a.sync.aligned.row.m8n8k32.shared.s4 {%r1}, [tile]",
           "mma.sp.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32" + operands,
           "mma.sync.aligned.m16n8k32.row.col.s32.s4.s4.s32" + operands,
           "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32" + operands,
           "mma.sync.aligned.m16n8k8.col.row.f32.f16.f16.f32" + operands,
           "mma.sync.aligned.m16n8k8.row.col.satfinite.f32.f16.f16.f32" + operands,
           "mma.sync.aligned.m16n8k16.row.col.f32.e4m3.f16.f32" + operands,
           "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" + operands}) {
    ExpectOutcome(form + ";",
                  "unsupported: the emulator cannot run `" + form.substr(0, form.find(' ')));
  }
}

}  // namespace
}  // namespace kernelgate::emulator
