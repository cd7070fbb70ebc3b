#include "server/web/axis.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"

namespace kernelgate::web {
namespace {

constexpr double kMostTicks = 5;

// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> EvenTicks(double low, double high) {
  const double least = (high - low) / kMostTicks;
  double step = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least ? factor : 1;
  std::vector<double> ticks;
  for (int64_t i = std::ceil(low / step); i * step <= high; ++i) ticks.push_back(i * step);
  return ticks;
}

std::vector<double> DecadeTicks(double low, double high) {
  const double span = high / low;
  const std::vector<double> digits = span < 50     ? std::vector{1.0, 2.0, 5.0}
                                     : span < 1000 ? std::vector{1.0, 3.0}
                                                   : std::vector{1.0};
  std::vector<double> ticks;
  for (int power = -3; power <= 9; ++power) {
    for (const double digit : digits) {
      const double tick = digit * std::pow(10, power);
      if (tick >= low && tick <= high) ticks.push_back(tick);
    }
  }
  return ticks;
}

}  // namespace

Axis Axis::Linear(double low, double high) {
  const double margin = std::max({(high - low) / 10, high / 500, 1e-3});
  return {low - margin, high + margin, false};
}

Axis Axis::Logarithmic(double low, double high) {
  low = std::max(low, 1e-3);
  high = std::max(high, low);
  const double margin = std::max(std::pow(high / low, 0.08), 1.02);
  return {low / margin, high * margin, true};
}

std::string Axis::Place(double value) const {
  value = std::clamp(value, low_, high_);
  const double share = logarithmic_ ? std::log(value / low_) / std::log(high_ / low_)
                                    : (value - low_) / (high_ - low_);
  return absl::StrFormat("%.2f%%", 100 * share);
}

Rows Axis::Ticks() const {
  Rows rows;
  for (const double tick :
       logarithmic_&& high_ > 4 * low_ ? DecadeTicks(low_, high_) : EvenTicks(low_, high_)) {
    rows.emplace_back(Fields{{"x", Place(tick)},
                             {"label", tick < 1000 ? absl::StrFormat("%g µs", tick)
                                                   : absl::StrFormat("%g ms", tick / 1000)}});
  }
  return rows;
}

}  // namespace kernelgate::web
