// Rewards and evaluations, on invented grades.

#include <algorithm>
#include <bit>
#include <map>
#include <random>

#include "graders/rewards/evaluation.h"
#include "graders/rewards/groups.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

// The baseline takes 100 µs, and the floor is 10 µs. The interval is ±2%.
v1::Grade TimedAt(double time_us, const std::string& code = "") {
  v1::Grade grade;
  grade.set_task("t");
  grade.set_verdict(v1::VERDICT_PASSED);
  grade.set_code_sha256(code);
  grade.mutable_environment()->set_device_kind(v1::DEVICE_KIND_CUDA);
  v1::Timing& timing = *grade.mutable_timing();
  timing.mutable_time()->set_median_us(time_us);
  timing.mutable_time()->set_low_us(0.98 * time_us);
  timing.mutable_time()->set_high_us(1.02 * time_us);
  timing.set_baseline("pytorch-eager");
  timing.set_speedup(100 / time_us);
  timing.set_floor_share(10 / time_us);
  timing.add_others()->set_name("pytorch-compile");
  timing.mutable_others(0)->set_speedup(50 / time_us);
  return grade;
}

v1::Grade Untimed(v1::Verdict verdict, v1::DeviceKind kind = v1::DEVICE_KIND_CUDA) {
  v1::Grade grade;
  grade.set_task("t");
  grade.set_verdict(verdict);
  grade.mutable_environment()->set_device_kind(kind);
  return grade;
}

std::vector<double> RewardsOf(const std::vector<v1::Grade>& grades, const std::string& name = "") {
  std::vector<double> values;
  for (const v1::Reward& reward : Must(ScoreGroup(grades, *Must(FindReward(name))))) {
    EXPECT_TRUE(reward.has_value());
    values.push_back(reward.value());
  }
  return values;
}

// These values are released, and must never change.
TEST(RewardsTest, VersionOneOfEach) {
  const std::vector<v1::Grade> grades = {Untimed(v1::VERDICT_WRONG_ANSWER),
                                         TimedAt(200),
                                         TimedAt(96),
                                         TimedAt(55),
                                         TimedAt(25),
                                         TimedAt(8)};
  for (const auto& [name, values] : std::map<std::string, std::vector<double>>{
           {"correctness@1", {0, 1, 1, 1, 1, 1}},
           {"speedup@1", {0, 0.8, 1.34167, 2.11818, 4.3, 12.8}},
           {"capped-speedup@1", {0, 0.37, 0.44583, 0.55455, 0.86, 1}},
           {"tiers@1", {-1, 1, 1, 2, 3, 3}},
           {"headroom@1", {0, 0.3, 0.33111, 0.65, 0.88333, 1}},
           {"log-speedup@1", {0, 0.62, 0.65177, 0.67587, 0.71, 0.75932}}}) {
    EXPECT_THAT(RewardsOf(grades, name), testing::Pointwise(testing::DoubleNear(1e-5), values))
        << name;
  }
  EXPECT_THAT(RewardsOf({TimedAt(100 * 0x1p20), TimedAt(100 / 0x1p15)}, "log-speedup@1"),
              testing::Pointwise(testing::DoubleNear(1e-9), {0.1625, 0.9875}));
  EXPECT_EQ(Must(FindReward(""))->FullName(), "log-speedup@1");
  EXPECT_EQ(Must(FindReward("tiers"))->FullName(), "tiers@1");
  EXPECT_THAT(FindReward("tiers@2").status().ToString(),
              testing::HasSubstr("there are correctness@1"));
}

TEST(RewardsTest, EveryRightKernelIsWithinTheBoundsAndAboveEveryWrongOne) {
  std::mt19937 random(1);
  const v1::ListRewardsResponse list = DescribeRewards();
  for (const v1::RewardFunction& function : list.functions()) {
    for (int verdict = v1::VERDICT_COMPILE_ERROR; verdict <= v1::VERDICT_UNSUPPORTED; ++verdict) {
      EXPECT_EQ(RewardsOf({Untimed(static_cast<v1::Verdict>(verdict))}, function.name())[0],
                function.least());
    }
    for (int i = 0; i < 1000; ++i) {
      v1::Grade grade = TimedAt(std::lognormal_distribution(4.0, 4.0)(random));
      // A baseline may beat the floor.
      if (i % 2 == 0) grade.mutable_timing()->set_floor_share(2 * grade.timing().speedup());
      const double value = RewardsOf({grade}, function.name())[0];
      EXPECT_GT(value, function.least());
      EXPECT_TRUE(!function.has_most() || value <= function.most()) << value;
    }
  }
}

TEST(RewardsTest, EmulatedAndSkippedGradesHaveNone) {
  const std::vector<v1::Grade> grades = {
      Untimed(v1::VERDICT_UNSUPPORTED), Untimed(v1::VERDICT_PASSED, v1::DEVICE_KIND_EMULATOR),
      Untimed(v1::VERDICT_TIMEOUT, v1::DEVICE_KIND_EMULATOR),
      Untimed(v1::VERDICT_UNSUPPORTED, v1::DEVICE_KIND_EMULATOR)};
  const RewardFunction& tiers = *Must(FindReward("tiers"));
  const std::vector<v1::Reward> unasked =
      Must(ScoreGroup(grades, tiers, {.skip_unsupported = true}));
  for (const v1::Reward& reward : unasked) EXPECT_FALSE(reward.has_value());
  EXPECT_EQ(unasked[0].absence(), v1::Reward::ABSENCE_UNSUPPORTED);
  EXPECT_EQ(unasked[1].absence(), v1::Reward::ABSENCE_EMULATOR);

  const std::vector<v1::Reward> asked = Must(ScoreGroup(grades, tiers, {.allow_emulator = true}));
  EXPECT_EQ(asked[1].value(), 1);
  EXPECT_EQ(asked[1].function(), "correctness@1");
  EXPECT_TRUE(asked[2].has_value() && asked[2].value() == 0);
  EXPECT_TRUE(asked[3].has_value() && asked[3].value() == 0);
}

TEST(RewardsTest, MissingBaselineIsAnErrorAndNoLowerTier) {
  v1::Grade grade = TimedAt(10);
  grade.mutable_timing()->clear_others();
  EXPECT_THAT(Must(FindReward("tiers"))->Of(grade).status().ToString(),
              testing::HasSubstr("no speedup over pytorch-compile"));
}

TEST(RewardsTest, LuckySecondTimeEarnsNothing) {
  v1::Grade lucky = TimedAt(40);
  *lucky.mutable_timing()->mutable_standing_time() = TimedAt(50).timing().time();
  for (const char* name : {"speedup", "capped-speedup", "tiers", "headroom", "log-speedup"}) {
    EXPECT_DOUBLE_EQ(RewardsOf({lucky}, name)[0], RewardsOf({TimedAt(50)}, name)[0]) << name;
  }
}

TEST(RewardsTest, KernelsThatCannotBeToldApartShareOneReward) {
  v1::Grade other_task = TimedAt(50.5);
  other_task.set_task("u");
  const double tie = 0.3 + 100 / 51.0;
  EXPECT_THAT(
      RewardsOf({TimedAt(50), TimedAt(51.8), TimedAt(51), TimedAt(40), other_task,
                 Untimed(v1::VERDICT_WRONG_ANSWER), TimedAt(80, "same"), TimedAt(100, "same")},
                "speedup"),
      ElementsAre(DoubleEq(tie), DoubleEq(tie), DoubleEq(tie), DoubleEq(2.8),
                  DoubleEq(0.3 + 100 / 50.5), 0, DoubleEq(1.3), DoubleEq(1.3)));
  // On either side of a tier's margin.
  EXPECT_THAT(RewardsOf({TimedAt(94.5), TimedAt(96)}, "tiers"), ElementsAre(1, 1));
}

TEST(RewardsTest, TiesDoNotChain) {
  // From 8 to 16 µs, each overlapping the next.
  std::vector<v1::Grade> grades;
  for (int i = 0; i <= 10; ++i) {
    grades.push_back(TimedAt(8 + 0.8 * i));
    v1::Estimate& time = *grades.back().mutable_timing()->mutable_time();
    time.set_low_us(time.median_us() - 0.5);
    time.set_high_us(time.median_us() + 0.5);
  }
  const std::vector<double> values = RewardsOf(grades);
  for (size_t i = 2; i < values.size(); ++i) EXPECT_GT(values[i - 2], values[i]);
}

TEST(RewardsTest, GroupIsCutWhereItsTimesAreFurthestApart) {
  const std::vector<double> values = RewardsOf({TimedAt(50), TimedAt(51.9), TimedAt(52.2)});
  EXPECT_GT(values[0], values[1]);
  EXPECT_EQ(values[1], values[2]);
}

TEST(RewardsTest, ErraticTimesJoinNoFasterKernel) {
  v1::Grade erratic = TimedAt(100);
  erratic.mutable_timing()->mutable_time()->set_low_us(40);
  std::vector<double> values = RewardsOf({TimedAt(50), TimedAt(50.1), erratic});
  EXPECT_EQ(values[2], RewardsOf({erratic})[0]);
  // Nor does one machine code with two times take in all that lie between them.
  values = RewardsOf({TimedAt(50, "same"), TimedAt(100, "same"), TimedAt(70)});
  EXPECT_EQ(values[2], RewardsOf({TimedAt(70)})[0]);
}

TEST(RewardsTest, TiesIgnoreOrderAndNeverPutASlowerKernelFirst) {
  std::mt19937 random(2);
  for (int group = 0; group < 200; ++group) {
    std::vector<v1::Grade> grades(8);
    for (v1::Grade& grade : grades)
      grade = TimedAt(std::uniform_real_distribution(40.0, 60.0)(random));
    const std::vector<double> values = RewardsOf(grades);
    for (size_t a = 0; a < grades.size(); ++a) {
      for (size_t b = 0; b < grades.size(); ++b) {
        const v1::Estimate& first = grades[a].timing().time();
        const v1::Estimate& second = grades[b].timing().time();
        if (first.median_us() > second.median_us()) continue;
        EXPECT_GE(values[a], values[b]);
        EXPECT_TRUE(values[a] != values[b] || first.high_us() >= second.low_us());
      }
    }
    std::reverse(grades.begin(), grades.end());
    EXPECT_THAT(RewardsOf(grades), testing::ElementsAreArray(values.rbegin(), values.rend()));
  }
}

TEST(EvaluationTest, PassAtKIsTheShareOfAllDraws) {
  constexpr int kCount = 7;
  for (int passed = 0; passed <= kCount; ++passed) {
    for (int k = 1; k <= kCount; ++k) {
      double draws = 0;
      double hits = 0;
      for (unsigned drawn = 0; drawn < 1U << kCount; ++drawn) {
        if (std::popcount(drawn) != k) continue;
        ++draws;
        hits += (drawn & ((1U << passed) - 1)) != 0 ? 1 : 0;
      }
      EXPECT_NEAR(PassAtK(kCount, passed, k), hits / draws, 1e-12);
    }
  }
}

v1::Grade ForTask(const std::string& task, v1::Grade grade) {
  grade.set_task(task);
  return grade;
}

TEST(EvaluationTest, ComparesModelsOnlyOnTheTasksThatAllHave) {
  const v1::Grade wrong = Untimed(v1::VERDICT_WRONG_ANSWER);
  const v1::Evaluation evaluation = Evaluate(
      {{"a", "f", wrong}, {"a", "f", ForTask("easy", TimedAt(50))}, {"b", "f", wrong}}, {1}, {1});
  const v1::Evaluation::Model& a = evaluation.models(0);
  EXPECT_EQ(a.all().DebugString(), evaluation.models(1).all().DebugString());
  EXPECT_EQ(a.families(0).tasks(), 1);
  EXPECT_THAT(a.unshared_tasks(), ElementsAre("easy"));
  EXPECT_EQ(a.unshared().pass_at_k(0).rate(), 1);
  EXPECT_FALSE(evaluation.models(1).has_unshared());
  EXPECT_FALSE(
      Evaluate({{"a", "f", wrong}, {"b", "f", ForTask("u", wrong)}}, {1}, {1}).models(0).has_all());
}

TEST(EvaluationTest, CountsEachTaskOnceAndKeepsModelsApart) {
  v1::Grade other_task = TimedAt(25);
  other_task.set_task("u");
  const v1::Evaluation evaluation =
      Evaluate({{"z", "norm", TimedAt(50)},
                {"z", "norm", TimedAt(200)},
                {"z", "norm", Untimed(v1::VERDICT_WRONG_ANSWER)},
                {"z", "norm", Untimed(v1::VERDICT_UNSUPPORTED)},
                {"a", "norm", Untimed(v1::VERDICT_TIMEOUT)},
                {"a", "gemm", ForTask("u", Untimed(v1::VERDICT_TIMEOUT))},
                {"z", "gemm", other_task}},
               {1, 2}, {1, 2});
  ASSERT_EQ(evaluation.models_size(), 2);
  const v1::Metrics& all = evaluation.models(0).all();
  EXPECT_EQ(all.unsupported(), 1);
  ASSERT_EQ(all.pass_at_k_size(), 1);
  EXPECT_DOUBLE_EQ(all.pass_at_k(0).rate(), 0.75);
  EXPECT_DOUBLE_EQ(all.fast_p(0).rate(), 0.625);
  EXPECT_DOUBLE_EQ(all.fast_p(1).rate(), 0.5);
  EXPECT_DOUBLE_EQ(all.median_speedup(), 2);
  EXPECT_DOUBLE_EQ(all.peak_speedup(), 4);
  const v1::Metrics& norm = evaluation.models(0).families(1);
  EXPECT_EQ(norm.family(), "norm");
  EXPECT_DOUBLE_EQ(norm.pass_at_k(1).rate(), 5.0 / 6);
  EXPECT_DOUBLE_EQ(norm.median_speedup(), 1.25);
  EXPECT_FALSE(evaluation.models(1).all().has_median_speedup());
}

}  // namespace
}  // namespace kernelgate
