// Carries news of a submission from the thread that grades it to the calls that wait for it.

#ifndef KERNELGATE_SERVER_QUEUE_PROGRESS_FEED_H_
#define KERNELGATE_SERVER_QUEUE_PROGRESS_FEED_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// Thread-safe. Only the latest step is kept, so a slow client never holds up a grade.
class ProgressFeed {
 public:
  struct News {
    std::optional<v1::Progress> step;
    // These submissions, or all, may have ended or become stuck.
    std::set<int64_t> changed;
    bool all_changed = false;
  };

  // Gets the submissions' current step, and all news from then on.
  class Reader {
   public:
    Reader(ProgressFeed& feed, const std::set<int64_t>& ids);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    // What is new since the last call, which after `timeout` may be nothing.
    News Await(absl::Duration timeout);

   private:
    friend class ProgressFeed;

    ProgressFeed& feed_;
    std::vector<std::multimap<int64_t, Reader*>::iterator> places_;
    absl::CondVar posted_;
    News news_;  // Guarded by the feed's mutex.
  };

  void PostStep(int64_t id, const v1::Progress& step);
  // Also forgets the step.
  void PostChange(int64_t id);
  void PostChangeToAll();

 private:
  absl::Mutex mutex_;
  std::multimap<int64_t, Reader*> readers_ ABSL_GUARDED_BY(mutex_);
  std::map<int64_t, v1::Progress> steps_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_PROGRESS_FEED_H_
