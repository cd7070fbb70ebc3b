// The rules by which owners share.

#include "scheduler/fair_share.h"

#include <map>
#include <random>

#include "tests/support/support.h"

namespace kernelgate {
namespace {

TEST(FairShareTest, SharesFollowPrioritiesAndAbsenceSavesNothing) {
  FairShare turns;
  for (int turn = 0; turn < 100; ++turn) turns.Pick({{1, "a", v1::PRIORITY_LOW}});
  std::map<int64_t, int> counts;
  for (int turn = 0; turn < 2100; ++turn) {
    ++counts[turns.Pick(
        {{1, "a", v1::PRIORITY_LOW}, {2, "b", v1::PRIORITY_NORMAL}, {3, "c", v1::PRIORITY_HIGH}})];
  }
  EXPECT_NEAR(counts[1], 100, 1);
  EXPECT_NEAR(counts[2], 400, 1);
  EXPECT_NEAR(counts[3], 1600, 2);
}

TEST(FairShareTest, WhatIsHeldBeyondAnEqualShareKeepsNobodyOut) {
  EXPECT_TRUE(MayTakePlace(4, {{"a", 3}}, "a"));
  EXPECT_FALSE(MayTakePlace(4, {{"a", 4}}, "a"));
  EXPECT_TRUE(MayTakePlace(4, {{"a", 4}}, "b"));
  EXPECT_TRUE(MayTakePlace(4, {{"a", 4}, {"b", 1}}, "b"));
  EXPECT_FALSE(MayTakePlace(4, {{"a", 4}, {"b", 2}}, "b"));
  EXPECT_FALSE(MayTakePlace(4, {{"a", 3}, {"b", 2}}, "a"));
  EXPECT_TRUE(MayTakePlace(4, {{"a", 4}, {"b", 2}}, "c"));
  // Nothing is on loan.
  EXPECT_FALSE(MayTakePlace(2, {{"a", 1}, {"b", 1}}, "c"));
}

TEST(FairShareTest, NoOrderOfArrivalsHoldsMoreThanTwiceThePlaces) {
  std::mt19937 random(1);
  for (int places = 1; places <= 16; ++places) {
    PlacesHeld held;
    int total = 0;
    for (int step = 0; step < 2000; ++step) {
      const std::string owner = std::to_string(random() % (1 + step / 100));
      if (random() % 4 == 0 && held.contains(owner)) {
        if (--held[owner] == 0) held.erase(owner);
        --total;
      } else if (MayTakePlace(places, held, owner)) {
        ++held[owner];
        ++total;
      } else {
        ASSERT_GE(total, places);
      }
      ASSERT_LE(total, 2 * places);
    }
  }
}

}  // namespace
}  // namespace kernelgate
