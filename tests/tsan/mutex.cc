// Abseil's Mutex and CondVar, written again for ThreadSanitizer.
//
// The system's Abseil is not instrumented, so its locks are invisible and all that they guard would
// be reported as a race. These definitions take the place of the library's, for gRPC too. They use
// the same one word of state, and poll where the library would queue.

#include "absl/synchronization/mutex.h"

#include <atomic>
#include <thread>

#include "absl/time/clock.h"

namespace absl {
ABSL_NAMESPACE_BEGIN
namespace {

constexpr intptr_t kWriter = -1;  // Otherwise the word is the number of readers.

template <typename Done>
bool PollUntil(Time deadline, Done done) {
  for (int turn = 0; !done(); ++turn) {
    if (Now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(10 * turn, 1000)));
  }
  return true;
}

}  // namespace

Mutex::~Mutex() {}

bool Mutex::TryLock() {
  intptr_t free = 0;
  return mu_.compare_exchange_strong(free, kWriter, std::memory_order_acquire);
}

bool Mutex::ReaderTryLock() {
  intptr_t readers = mu_.load(std::memory_order_relaxed);
  return readers != kWriter &&
         mu_.compare_exchange_strong(readers, readers + 1, std::memory_order_acquire);
}

void Mutex::Lock() {
  PollUntil(InfiniteFuture(), [this] { return TryLock(); });
}
void Mutex::ReaderLock() {
  PollUntil(InfiniteFuture(), [this] { return ReaderTryLock(); });
}
void Mutex::Unlock() { mu_.store(0, std::memory_order_release); }
void Mutex::ReaderUnlock() { mu_.fetch_sub(1, std::memory_order_release); }
// The ordinary build checks these.
void Mutex::AssertHeld() const {}
void Mutex::AssertReaderHeld() const {}
void Mutex::AssertNotHeld() const {}
void Mutex::ForgetDeadlockInfo() {}

bool Mutex::AwaitWithDeadline(const Condition& cond, Time deadline) {
  if (cond.Eval()) return true;
  const bool writer = mu_.load(std::memory_order_relaxed) == kWriter;
  writer ? Unlock() : ReaderUnlock();
  const bool held = PollUntil(deadline, [&] {
    writer ? Lock() : ReaderLock();
    if (cond.Eval()) return true;
    writer ? Unlock() : ReaderUnlock();
    return false;
  });
  if (!held) writer ? Lock() : ReaderLock();
  return held || cond.Eval();
}

bool Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  return AwaitWithDeadline(cond, Now() + timeout);
}
void Mutex::Await(const Condition& cond) { AwaitWithDeadline(cond, InfiniteFuture()); }

bool Mutex::LockWhenWithDeadline(const Condition& cond, Time deadline) {
  Lock();
  return AwaitWithDeadline(cond, deadline);
}
bool Mutex::LockWhenWithTimeout(const Condition& cond, Duration timeout) {
  return LockWhenWithDeadline(cond, Now() + timeout);
}
void Mutex::LockWhen(const Condition& cond) { LockWhenWithDeadline(cond, InfiniteFuture()); }

bool Mutex::ReaderLockWhenWithDeadline(const Condition& cond, Time deadline) {
  ReaderLock();
  return AwaitWithDeadline(cond, deadline);
}
bool Mutex::ReaderLockWhenWithTimeout(const Condition& cond, Duration timeout) {
  return ReaderLockWhenWithDeadline(cond, Now() + timeout);
}
void Mutex::ReaderLockWhen(const Condition& cond) {
  ReaderLockWhenWithDeadline(cond, InfiniteFuture());
}

// The word counts signals. Each wakes every waiter, which a condition variable may do.
CondVar::~CondVar() {}
void CondVar::SignalAll() { cv_.fetch_add(1, std::memory_order_relaxed); }
void CondVar::Signal() { SignalAll(); }

// Returns whether the deadline passed.
bool CondVar::WaitWithDeadline(Mutex* mu, Time deadline) {
  const intptr_t seen = cv_.load(std::memory_order_relaxed);
  mu->Unlock();
  const bool signalled =
      PollUntil(deadline, [&] { return cv_.load(std::memory_order_relaxed) != seen; });
  mu->Lock();
  return !signalled;
}
bool CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) {
  return WaitWithDeadline(mu, Now() + timeout);
}
void CondVar::Wait(Mutex* mu) { WaitWithDeadline(mu, InfiniteFuture()); }

ABSL_NAMESPACE_END
}  // namespace absl
