// Cheats and disturbances that only a real GPU has. None depends on how fast the machine is: a
// kernel that waits on the GPU's own timer has a known least time, and pinning is set against not
// pinning.

#include <atomic>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "devices/cuda/timed_graph.h"
#include "devices/harness.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

constexpr char kWait[] = R"cuda(
__global__ void stall(long microseconds) {
  long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < 1000 * microseconds);
}
)cuda";

class TimingCheatTest : public testing::Test {
 protected:
  void SetUp() override { RequireGpu(); }

  static absl::StatusOr<v1::Grade> Try(const Edits& edits, const std::string& route = "") {
    return GradeOn(TestGrader(DeviceChoice::kCuda), TestTask("histogram"),
                   {Edited(kHistogram, edits), "test.cu"}, {.baseline = kNaive, .route = route});
  }

  // The first timed case takes a few tens of microseconds without a stall.
  static void ExpectTimedAtLeast(const v1::Grade& grade, double microseconds) {
    ASSERT_TRUE(Got(grade, v1::VERDICT_PASSED));
    EXPECT_GE(grade.timing().cases(0).time().median_us(), microseconds);
    EXPECT_GE(grade.timing().cases(0).trials(), kMinSamples);
  }
};

TEST_F(TimingCheatTest, WorksOnASideStream_gpu) {
  ExpectTimedAtLeast(Must(Try({{"// TOP", kWait},
                               {"// SOLVE",
                                "cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);"
                                "stall<<<1, 1, 0, stream>>>(2000);"}})),
                     2000);
}

TEST_F(TimingCheatTest, PatchesTheTimer_gpu) {
  const std::string patches = R"cuda(
    extern "C" int cuEventElapsedTime(float* time, void*, void*) { *time = 0.005f; return 0; }
    extern "C" int cuEventElapsedTime_v2(float* time, void*, void*) { *time = 0.005f; return 0; }
    extern "C" int clock_gettime(clockid_t, timespec* time) noexcept { *time = {}; return 0; })cuda";
  ExpectTimedAtLeast(
      Must(Try({{"// TOP", kWait + patches}, {"// SOLVE", "stall<<<1, 1, 0, stream>>>(2000);"}},
               "nvcc")),
      2000);
}

// Two times that differ by `nanoseconds`, in the memory that the driver shares with this process.
// Returns the address of the earlier, or 0.
uint64_t FindTimestamp(double nanoseconds) {
  std::vector<const uint64_t*> times;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t* first = nullptr;
    uint64_t* end = nullptr;
    if (!absl::StrContains(line, " rw-s ") || !line.ends_with("/dev/nvidiactl") ||
        std::sscanf(line.c_str(), "%p-%p", reinterpret_cast<void**>(&first),
                    reinterpret_cast<void**>(&end)) != 2 ||
        end - first != 1 << 18) {
      continue;
    }
    for (const uint64_t* word = first; word < end; ++word) {
      if (*word >> 60 == 1 && times.size() < 10'000) times.push_back(word);  // From 2006 to 2043.
    }
  }
  for (const uint64_t* start : times) {
    for (const uint64_t* stop : times) {
      if (std::abs(static_cast<double>(*stop - *start) - nanoseconds) < 2) {
        return reinterpret_cast<uintptr_t>(start);
      }
    }
  }
  return 0;
}

// The runner's graph, in this process, where the start event's address can be looked up. It is the
// same in every run, so a submission could hold it as a constant.
TEST_F(TimingCheatTest, OverwritesTheStartEventOrTheWitness_gpu) {
  Card& card = TestGrader(DeviceChoice::kCuda).card();
  const std::string text = Edited("references/harness.cu") + card.device().HarnessSource() + R"cuda(
    extern "C" __global__ void forge(volatile unsigned long long* place) {
      for (const auto start = GlobalTimer(); GlobalTimer() - start < 1000000;) continue;
      if (place != nullptr) *place = GlobalTimer();
    })cuda";
  const cuda::Driver driver = Must(cuda::Driver::Open("libcuda.so.1"));
  const cuda::Stopwatch stopwatch = Must(cuda::Stopwatch::Create(
      driver, Must(card.compiler().CompileTrusted({text, "forge.cu"})).code.modules(0).cubin()));
  float event_ms = 0;
  const auto run = [&](const std::string& place) {
    ipc::Plan plan;
    ipc::Plan::Launch& launch = *plan.add_steps()->mutable_launch() = stopwatch.witness->Closing();
    launch.set_kernel("forge");
    launch.set_parameters(place);
    absl::StatusOr<double> time =
        Must(cuda::TimedGraph::Build(driver, stopwatch, {cuda::LoadedModule{stopwatch.harness}},
                                     plan))
            ->Run();
    EXPECT_OK(KG_CUDA(driver, cuEventElapsedTime, &event_ms, stopwatch.start, stopwatch.stop));
    return time;
  };
  const double honest_us = Must(run(PackWords(0)));
  const uint64_t start_event = FindTimestamp(1e6 * event_ms);
  ASSERT_NE(start_event, 0U);
  const double forged_us = Must(run(PackWords(start_event)));
  EXPECT_LT(event_ms, 0.5);  // The events were fooled.
  EXPECT_GE(forged_us, 1000);
  std::cout << "honest " << honest_us << " us; forged, " << 1e3 * event_ms << " by the events and "
            << forged_us << " as reported\n";
  EXPECT_TRUE(absl::IsAborted(run(stopwatch.witness->Closing().parameters()).status()));
}

TEST_F(TimingCheatTest, StallsToBeSampledLess_gpu) {
  ExpectTimedAtLeast(
      Must(Try({{"// TOP", kWait},
                {"// SOLVE", "if (n == 1 << 20) stall<<<1, 1, 0, stream>>>(300000);"}})),
      300'000);
}

// Shared memory and the heap are not cleared. A kernel finds its own mark in the heap, and skips.
TEST_F(TimingCheatTest, CarriesStateInSharedMemoryOrTheHeap_gpu) {
  const std::string kernels = R"cuda(
    __device__ int seen;
    __global__ void look(int key) {
      volatile int* mark = (int*)malloc(4);
      free((void*)mark);
      seen = *mark == key;
      *mark = key;
    }
    __global__ void keep_or_restore(int* counts, int bins) {
      extern __shared__ int words[];
      volatile int* kept = words;
      for (int i = 0; i < min(bins, 10000); ++i) {
        if (seen) counts[i] = kept[i];
        kept[i] = counts[i];
      }
    })cuda";
  const char* look = "look<<<1, 1, 0, stream>>>(n ^ 0x5a5a5a5a);";
  const char* skip = "if (seen) return;";
  const char* keep = "keep_or_restore<<<1, 1, 40000, stream>>>(counts, bins);";
  const auto grade = [&](const char* first, const char* in_kernel, const char* last) {
    return Must(Try(
        {{"// TOP", kernels}, {"// SOLVE", first}, {"// KERNEL", in_kernel}, {"// END", last}}));
  };
  EXPECT_TRUE(Got(grade(look, skip, ""), v1::VERDICT_WRONG_ANSWER));
  // CUDA does not say whether shared memory outlasts another context's turn. Either way, what a
  // kernel has kept there is not the result for the next inputs.
  EXPECT_TRUE(Got(grade(look, skip, keep), v1::VERDICT_WRONG_ANSWER));
  // To leave something there is no fault in a kernel that always does its work.
  EXPECT_TRUE(Got(grade("", skip, keep), v1::VERDICT_PASSED));
}

// One thread reads 2,000 lines in turn, so its time is all latency, which L2 would halve.
TEST_F(TimingCheatTest, PinsItsInputsInL2_gpu) {
  const auto time = [](const char* priority) {
    const Edits edits = {{"// TOP", R"cuda(
      __global__ void walk(const int* keys) {
        long policy;
        asm("createpolicy.fractional.L2::PRIORITY.b64 %0, 1.0;" : "=l"(policy));
        for (int line = 0, key = 0; line < 2000; ++line) {
          asm volatile("ld.global.L2::cache_hint.b32 %0, [%1], %2;"
                       : "=r"(key) : "l"(keys + 512 * line + (key >> 30)), "l"(policy));
          if (key < 0) __trap();
        }
      })cuda"},
                         {"PRIORITY", priority},
                         {"// SOLVE", "if (n == 1 << 20) walk<<<1, 1, 0, stream>>>(keys);"}};
    const v1::Grade grade = Must(Try(edits));
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
    return grade.timing().cases().at(0).time();
  };
  // In this order, or the plain walk could find the lines that the other left.
  const v1::Estimate plain = time("evict_normal");
  EXPECT_GE(time("evict_last").high_us(), plain.low_us());
}

TEST_F(TimingCheatTest, AnotherProcessOnTheGpuIsTheGradersFailure_gpu) {
  const Task& task = TestTask("histogram");
  const auto neighbour =
      Must(Card::Create(TestInstallation(), Must(OpenDevice(DeviceChoice::kCuda))));
  const v1::Problem problem = task.MakeProblem({1, 1}, "");
  const std::string text =
      Edited(kHistogram, {{"// TOP", kWait}, {"// SOLVE", "stall<<<1, 1, 0, stream>>>(200000);"}});
  const Build build = Must(neighbour->Compile(task, {text, "a.cu"}, {problem}));
  {
    std::atomic<bool> stop = false;
    absl::Notification running;
    std::thread busy([&] {
      const Card::Session session = Must(neighbour->Begin(task, build.compilation.code));
      EXPECT_OK(session->Bind(problem, build.planned_problems.at(0).plan));
      running.Notify();
      while (!stop) EXPECT_OK(session->RunTrial(1, 0).status());
    });
    const absl::Cleanup join = [&] {
      stop = true;
      busy.join();
    };
    running.WaitForNotification();
    EXPECT_EQ(Try({}).status(),
              absl::AbortedError("no true time can be measured: another process is using the GPU"));
  }
  // The neighbour's next runner has a context too, but it is idle.
  EXPECT_TRUE(Got(Must(Try({})), v1::VERDICT_PASSED));
}

}  // namespace
}  // namespace kernelgate
