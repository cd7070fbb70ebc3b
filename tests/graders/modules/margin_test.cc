#include "graders/modules/margin.h"

#include <gtest/gtest.h>

#include <vector>

namespace kernelgate {
namespace {

Margin SettledOn(const std::vector<double>& shares, int chance_passes = 0) {
  Margin margin(chance_passes);
  while (!margin.IsSettled()) margin.Add(shares.at(margin.seeds()));
  return margin;
}

TEST(MarginTest, OneSeedSettlesAPassOrAVeryWideFailure) {
  EXPECT_EQ(SettledOn({0.9, 5}).seeds(), 1);
  EXPECT_EQ(SettledOn({700, 5}).seeds(), 1);
}

TEST(MarginTest, IsSteadyIfItsSeedsAgreeFarFromTheTolerance) {
  const auto is_steady = [](const std::vector<double>& shares) {
    Margin margin(/*chance_passes=*/2);
    for (const double share : shares) margin.Add(share);
    return margin.IsSteady();
  };
  EXPECT_TRUE(is_steady({4.2, 4.6}));
  EXPECT_FALSE(is_steady({4.2}));
  EXPECT_FALSE(is_steady({4.2, 9}));
  EXPECT_FALSE(is_steady({1.1, 1.2}));
  EXPECT_FALSE(is_steady({0.5, 4.2, 4.6}));
}

TEST(MarginTest, AnErraticFailureIsTriedUntilItPasses) {
  EXPECT_EQ(SettledOn({38, 0.6}).least(), 0.6);
  EXPECT_EQ(SettledOn({5, 19, 3.3, 6, 0.9}).least(), 0.9);
}

TEST(MarginTest, AFewPassesMayBePutDownToChance) {
  EXPECT_EQ(SettledOn({0.2, 500, 3, 0.9, 2, 4, 7, 1.5}, 2).least(), 1.5);
  EXPECT_EQ(SettledOn({0.2, 5, 0.9, 3, 0.7}, 2).least(), 0.7);
}

TEST(MarginTest, AnErraticFailureStandsAfterEightSeeds) {
  EXPECT_EQ(SettledOn({5, 19, 3, 6, 2, 40, 7, 1.5, 0.9}).least(), 1.5);
}

TEST(MarginTest, ManySeedsOutlastAWideFailureAndTwoPasses) {
  Margin margin = Margin::OnManySeeds();
  for (const double share : {700.0, 0.5, 40.0, 0.9}) {
    margin.Add(share);
    EXPECT_FALSE(margin.IsSettled());
  }
  EXPECT_EQ(margin.least(), 40);
  margin.Add(0.7);
  EXPECT_TRUE(margin.IsSettled());
  EXPECT_EQ(margin.least(), 0.7);
}

}  // namespace
}  // namespace kernelgate
