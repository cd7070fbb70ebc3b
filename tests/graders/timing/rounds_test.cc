// The rule that decides a comparison, on invented times.

#include "graders/timing/rounds.h"

#include <gtest/gtest.h>

#include <random>

namespace kernelgate {
namespace {

// Of 2,000 comparisons with this much noise in a round's ratio, those that end as slower.
int Alarms(double ratio, double noise) {
  std::mt19937_64 random(7);
  int alarms = 0;
  for (int i = 0; i < 2000; ++i) {
    Rounds rounds(0.02);
    while (!rounds.is_decided()) {
      rounds.Add(1, ratio * std::lognormal_distribution(0.0, noise)(random), 0);
    }
    if (rounds.comparison().outcome() == v1::Comparison::OUTCOME_SLOWER) ++alarms;
  }
  return alarms;
}

TEST(RoundsTest, EqualKernelsRaiseNoAlarmAndFivePercentDoes) {
  EXPECT_EQ(Alarms(1, 0.02), 0);
  EXPECT_LE(Alarms(1, 0.2), 10);
  EXPECT_GE(Alarms(1.05, 0.02), 1980);
}

TEST(RoundsTest, DifferenceCountsOnlyIfTheSecondSeriesFindsTheSame) {
  const auto outcome = [](double first_us, double second_us) {
    Rounds rounds(0.02);
    for (int round = 0; !rounds.is_decided(); ++round) {
      EXPECT_EQ(rounds.base_goes_first(), round % 2 == 0);
      rounds.Add(10, round < 4 ? first_us : second_us, 0);
    }
    return rounds.comparison().outcome();
  };
  EXPECT_EQ(outcome(11, 11), v1::Comparison::OUTCOME_SLOWER);
  EXPECT_EQ(outcome(9, 9), v1::Comparison::OUTCOME_FASTER);
  EXPECT_EQ(outcome(11, 9), v1::Comparison::OUTCOME_SAME);
  EXPECT_EQ(outcome(9, 10), v1::Comparison::OUTCOME_SAME);
  EXPECT_EQ(outcome(10, 11), v1::Comparison::OUTCOME_SAME);
}

}  // namespace
}  // namespace kernelgate
