// Places values along a plot.

#ifndef KERNELGATE_SERVER_WEB_AXIS_H_
#define KERNELGATE_SERVER_WEB_AXIS_H_

#include <string>

#include "server/web/view.h"

namespace kernelgate::web {

class Axis {
 public:
  // Both cover the range with a margin. The logarithmic one is for times in microseconds.
  static Axis Linear(double low, double high);
  static Axis Logarithmic(double low, double high);

  // "37.25%"
  std::string Place(double value) const;
  // Each has a place `x`, and a time as its `label`.
  Rows Ticks() const;

 private:
  Axis(double low, double high, bool logarithmic)
      : low_(low), high_(high), logarithmic_(logarithmic) {}

  double low_;
  double high_;
  bool logarithmic_;
};

}  // namespace kernelgate::web

#endif  // KERNELGATE_SERVER_WEB_AXIS_H_
