// A map of bounded size, which drops what was used longest ago.

#ifndef KERNELGATE_BASE_LRU_CACHE_H_
#define KERNELGATE_BASE_LRU_CACHE_H_

#include <cstddef>
#include <list>
#include <map>
#include <string>
#include <utility>

namespace kernelgate {

// Not thread-safe.
template <typename Value>
class LruCache {
 public:
  // `capacity` is a number of entries, and at least 1.
  explicit LruCache(size_t capacity) : capacity_(capacity) {}
  LruCache(const LruCache&) = delete;
  LruCache& operator=(const LruCache&) = delete;

  // The key's value, which now counts as the latest used. A new key gets Value(), and if the cache
  // is full another's value is destroyed first. The reference is valid until its entry is dropped.
  Value& operator[](const std::string& key) {
    if (const auto found = places_.find(key); found != places_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return entries_.front().second;
    }
    if (entries_.size() == capacity_) {
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
    entries_.emplace_front(key, Value());
    places_[key] = entries_.begin();
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<std::string, Value>>;

  const size_t capacity_;
  Entries entries_;  // The latest first.
  std::map<std::string, typename Entries::iterator> places_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_LRU_CACHE_H_
