// The two rules by which owners share anything: who is next, and how much one may hold.

#ifndef KERNELGATE_SCHEDULER_FAIR_SHARE_H_
#define KERNELGATE_SCHEDULER_FAIR_SHARE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// Start-time fair queueing. While owners have candidates, each gets 1, 4 or 16 turns in a round by
// priority. One who has had none waiting is served next, and has saved up nothing. Not thread-safe.
class FairShare {
 public:
  struct Candidate {
    int64_t id = 0;  // The lower is the older.
    std::string owner;
    v1::Priority priority = v1::PRIORITY_NORMAL;
  };

  // The id of one of the candidates. There must be at least one, and at most one for each owner.
  int64_t Pick(const std::vector<Candidate>& candidates);

 private:
  int64_t clock_ = 0;
  std::map<std::string, int64_t> due_;  // For the owners who are ahead of the clock.
};

// How many places each owner holds. An owner who holds none is absent.
using PlacesHeld = std::map<std::string, int>;

// Whether `owner` may take one more of `places`.
//
// Any owner may take a free place, so that none is idle while there is work. But what one holds
// beyond an equal share is only on loan, and does not count against an owner who has less than
// that. The newcomer starts at once, and no work is thrown away. Until the loans have ended, up to
// twice as many places are in use.
bool MayTakePlace(int places, const PlacesHeld& held, const std::string& owner);

}  // namespace kernelgate

#endif  // KERNELGATE_SCHEDULER_FAIR_SHARE_H_
