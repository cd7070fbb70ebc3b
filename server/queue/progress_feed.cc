#include "server/queue/progress_feed.h"

#include <utility>

namespace kernelgate {

ProgressFeed::Reader::Reader(ProgressFeed& feed, const std::set<int64_t>& ids) : feed_(feed) {
  const absl::MutexLock lock(&feed_.mutex_);
  for (const int64_t id : ids) {
    places_.push_back(feed_.readers_.emplace(id, this));
    if (const auto step = feed_.steps_.find(id); step != feed_.steps_.end()) {
      news_.step = step->second;
    }
  }
}

ProgressFeed::Reader::~Reader() {
  const absl::MutexLock lock(&feed_.mutex_);
  for (const auto& place : places_) feed_.readers_.erase(place);
}

ProgressFeed::News ProgressFeed::Reader::Await(absl::Duration timeout) {
  const absl::MutexLock lock(&feed_.mutex_);
  if (!news_.step && news_.changed.empty() && !news_.all_changed) {
    posted_.WaitWithTimeout(&feed_.mutex_, timeout);
  }
  return std::exchange(news_, {});
}

void ProgressFeed::PostStep(int64_t id, const v1::Progress& step) {
  const absl::MutexLock lock(&mutex_);
  steps_[id] = step;
  for (auto [at, end] = readers_.equal_range(id); at != end; ++at) {
    at->second->news_.step = step;
    at->second->posted_.Signal();
  }
}

void ProgressFeed::PostChange(int64_t id) {
  const absl::MutexLock lock(&mutex_);
  steps_.erase(id);
  for (auto [at, end] = readers_.equal_range(id); at != end; ++at) {
    at->second->news_.changed.insert(id);
    at->second->posted_.Signal();
  }
}

void ProgressFeed::PostChangeToAll() {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [id, reader] : readers_) {
    reader->news_.all_changed = true;
    reader->posted_.Signal();
  }
}

}  // namespace kernelgate
