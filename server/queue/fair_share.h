// Decides whose submission starts next, by start-time fair queueing.

#ifndef KERNELGATE_SERVER_QUEUE_FAIR_SHARE_H_
#define KERNELGATE_SERVER_QUEUE_FAIR_SHARE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "db/queue/backlog.h"

namespace kernelgate {

// Not thread-safe. While owners have candidates, each gets 1, 4 or 16 turns in a round by priority.
// One who has had none waiting is served next, and has saved up nothing.
class FairShare {
 public:
  // The id of one of the candidates, of which there is at most one for each owner.
  int64_t Pick(const std::vector<db::Candidate>& candidates);

 private:
  int64_t clock_ = 0;
  std::map<std::string, int64_t> due_;  // For the owners who are ahead of the clock.
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_FAIR_SHARE_H_
