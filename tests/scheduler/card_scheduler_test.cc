// Who has a card next.

#include "scheduler/card_scheduler.h"

#include <atomic>
#include <future>
#include <string>
#include <vector>

#include "tests/support/queue_support.h"

namespace kernelgate {
namespace {

TEST(CardSchedulerTest, OwnersTakeTurnsAndACancelledWaiterLeaves) {
  CardScheduler scheduler;
  CardScheduler::Turn held = scheduler.AwaitForGrader();
  std::string order;  // Guarded by the turn.
  std::atomic<bool> cancelled = false;
  std::vector<std::future<absl::Status>> waiters;
  for (const char owner : std::string("aaaxb")) {
    // A claimant is asked whether it is wanted only once it is in the line.
    const auto in_line = std::make_shared<std::atomic<bool>>(false);
    waiters.push_back(std::async(std::launch::async, [&, owner, in_line] {
      const auto wanted = [&] { return (*in_line = true) && !(owner == 'x' && cancelled); };
      const auto turn = scheduler.Await({{owner}, v1::PRIORITY_NORMAL, wanted});
      if (turn.ok()) order += owner;
      return turn.status();
    }));
    Eventually([&] { return in_line->load(); });
  }
  cancelled = true;
  EXPECT_TRUE(absl::IsCancelled(waiters[3].get()));
  EXPECT_EQ(order, "");
  held.reset();
  for (const int index : {0, 1, 2, 4}) EXPECT_OK(waiters[index].get());
  EXPECT_EQ(order, "abaa");
}

}  // namespace
}  // namespace kernelgate
