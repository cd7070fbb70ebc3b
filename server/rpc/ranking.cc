#include "server/rpc/ranking.h"

#include <algorithm>
#include <map>

namespace kernelgate {

std::vector<int> RankBests(const std::vector<db::Best>& bests) {
  std::vector<int> ranks;
  size_t first = 0;
  for (size_t i = 0; i < bests.size(); ++i) {
    if (bests[i].low_us > bests[first].high_us) first = i;
    ranks.push_back(static_cast<int>(first) + 1);
  }
  return ranks;
}

std::vector<Standing> RankAcross(const std::vector<std::vector<db::Best>>& boards) {
  std::map<int64_t, v1::Standings::Row> rows;
  for (const std::vector<db::Best>& bests : boards) {
    const std::vector<int> ranks = RankBests(bests);
    for (size_t i = 0; i < bests.size(); ++i) {
      const auto points = [&](double time_us) {
        // The lower end of an interval can be 0, and no launch is shorter than this.
        constexpr double kShortestUs = 1;
        return 100 * bests[0].time_us / std::max(time_us, kShortestUs) / boards.size();
      };
      v1::Standings::Row& row = rows[bests[i].entrant];
      row.set_score(row.score() + points(bests[i].time_us));
      row.set_score_low(row.score_low() + points(bests[i].high_us));
      row.set_score_high(row.score_high() + points(bests[i].low_us));
      row.set_solved(row.solved() + 1);
      row.set_first_places(row.first_places() + (ranks[i] == 1 ? 1 : 0));
    }
  }
  std::vector<Standing> standings;
  standings.reserve(rows.size());
  for (auto& [entrant, row] : rows) standings.push_back({entrant, std::move(row)});
  std::stable_sort(standings.begin(), standings.end(), [](const Standing& a, const Standing& b) {
    return a.row.score() > b.row.score();
  });
  size_t first = 0;
  for (size_t i = 0; i < standings.size(); ++i) {
    if (standings[i].row.score_high() < standings[first].row.score_low()) first = i;
    standings[i].row.set_rank(static_cast<int>(first) + 1);
  }
  return standings;
}

}  // namespace kernelgate
