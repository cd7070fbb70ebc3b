// Submissions, their grades, one row for each seed, and the baselines.

#ifndef KERNELGATE_DB_STORE_H_
#define KERNELGATE_DB_STORE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "db/connection.h"
#include "kernelgate/v1/baseline.pb.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate::db {

struct Submission {
  std::string task;
  std::string file_name;
  std::string source;
};

// Thread-safe, and several processes may share the file. What a call wrote is on disk when it
// returns. A submission and its grade have the same id.
class Store {
 public:
  // Creates or migrates the database.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::filesystem::path& path);

  absl::StatusOr<int64_t> AddSubmission(const Submission& submission, absl::Time now);
  // With all its trials, or not at all.
  absl::Status AddGrade(const v1::Grade& grade);
  // Records why a submission has no grade.
  absl::Status AddFailure(int64_t id, const std::string& error);

  // NOT_FOUND if there is no such submission.
  absl::StatusOr<Submission> GetSubmission(int64_t id);
  // FAILED_PRECONDITION, with the reason, for a submission that has no grade.
  absl::StatusOr<v1::Grade> GetGrade(int64_t id);

  // Replaces one that has the same key.
  absl::Status PutBaseline(const v1::Baseline& baseline);
  // NOT_FOUND if there is none with this key.
  absl::StatusOr<v1::Baseline> GetBaseline(const v1::Baseline::Key& key);

 private:
  explicit Store(Connection connection) : connection_(std::move(connection)) {}

  absl::Mutex mutex_;
  Connection connection_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_STORE_H_
