// How far a wrong result lies past a module's tolerance, over as many seeds as it takes to be sure.
// Where the noise is erratic, a result that mostly passes may fail by far on one seed.

#ifndef KERNELGATE_GRADERS_MODULES_MARGIN_H_
#define KERNELGATE_GRADERS_MODULES_MARGIN_H_

#include <algorithm>
#include <cmath>

namespace kernelgate {

class Margin {
 public:
  // The result's share of the tolerance on one more seed.
  void Add(double share) {
    least_ = seeds_ == 0 ? share : std::min(least_, share);
    most_ = std::max(most_, share);
    ++seeds_;
  }

  // Whether it has passed once, or can be trusted to fail.
  bool IsSettled() const {
    return seeds_ > 0 && (least_ <= 1 || least_ >= kSureShare || seeds_ >= kMostSeeds);
  }

  // Whether it would still fail after falling several times by the ratio between its seeds.
  bool IsSteady() const { return seeds_ > 1 && least_ > std::pow(most_ / least_, kFalls); }

  double least() const { return least_; }
  int seeds() const { return seeds_; }

 private:
  static constexpr double kSureShare = 100;
  static constexpr int kFalls = 4;
  static constexpr int kMostSeeds = 8;

  double least_ = 0;
  double most_ = 0;
  int seeds_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_MODULES_MARGIN_H_
