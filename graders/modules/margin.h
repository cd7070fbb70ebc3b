// How far a wrong result lies past a module's tolerance, over as many seeds as it takes to be sure.
// Where the noise is erratic, a result that mostly passes may fail by far on one seed.

#ifndef KERNELGATE_GRADERS_MODULES_MARGIN_H_
#define KERNELGATE_GRADERS_MODULES_MARGIN_H_

#include <algorithm>
#include <cmath>
#include <optional>

namespace kernelgate {

class Margin {
 public:
  // That many seeds on which the result passes are put down to chance.
  explicit Margin(int chance_passes = 0) : chance_passes_(chance_passes) {}

  // One that takes many seeds, however wide the first failure is.
  static Margin OnManySeeds() {
    Margin margin(/*chance_passes=*/2);
    margin.most_seeds_ = kManySeeds;
    return margin;
  }

  // The result's share of the tolerance on one more seed.
  void Add(double share) {
    ++seeds_;
    most_ = std::max(most_, share);
    if (share <= 1 && ++passes_ <= chance_passes_) return;
    least_ = std::min(least_.value_or(share), share);
  }

  // Whether it has passed too often, or can be trusted to fail.
  bool IsSettled() const {
    return passes_ > chance_passes_ || seeds_ >= most_seeds_ ||
           (most_seeds_ == kUsualSeeds && seeds_ == 1 && least() >= kSureShare);
  }

  // Whether it would still fail after falling several times by the ratio between its seeds.
  bool IsSteady() const {
    return seeds_ > 1 && passes_ == 0 && least() > std::pow(most_ / least(), kFalls);
  }

  // Of the shares that are not put down to chance.
  double least() const { return least_.value_or(0); }
  int seeds() const { return seeds_; }

 private:
  static constexpr double kSureShare = 100;
  static constexpr int kFalls = 4;
  static constexpr int kUsualSeeds = 8;
  static constexpr int kManySeeds = 32;

  int chance_passes_;
  int most_seeds_ = kUsualSeeds;
  int seeds_ = 0;
  int passes_ = 0;
  std::optional<double> least_;
  double most_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_MODULES_MARGIN_H_
