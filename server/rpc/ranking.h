// Turns times into ranks and scores.

#ifndef KERNELGATE_SERVER_RPC_RANKING_H_
#define KERNELGATE_SERVER_RPC_RANKING_H_

#include <vector>

#include "db/leaderboard/boards.h"
#include "kernelgate/v1/leaderboard.pb.h"

namespace kernelgate {

// For entries that are fastest first. One whose interval overlaps that of a rank's fastest shares
// the rank. Overlap with a later one is not enough, or a chain could tie everyone.
std::vector<int> RankBests(const std::vector<db::Best>& bests);

struct Standing {
  int64_t entrant = 0;
  v1::Standings::Row row;  // Without its entrant.
};

// Best first. There is a board for each task, and it may be empty.
std::vector<Standing> RankAcross(const std::vector<std::vector<db::Best>>& boards);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_RANKING_H_
