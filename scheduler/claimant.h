// On whose behalf a compile slot or a card is asked for.

#ifndef KERNELGATE_SCHEDULER_CLAIMANT_H_
#define KERNELGATE_SCHEDULER_CLAIMANT_H_

#include <functional>
#include <string>

#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

struct Claimant {
  bool IsWanted() const { return !wanted || wanted(); }

  std::string owner;
  v1::Priority priority = v1::PRIORITY_NORMAL;
  // False once the work has been cancelled, and from then on. Any thread may call it, many times a
  // second. If it is empty, the work is always wanted.
  std::function<bool()> wanted = nullptr;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SCHEDULER_CLAIMANT_H_
