// Finds or makes the submission for each request. The caller provides the transaction.

#ifndef KERNELGATE_DB_INTAKE_H_
#define KERNELGATE_DB_INTAKE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/connection.h"
#include "db/store.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate::db {

struct Request {
  Submission submission;
  std::string task_version = "";
  bool fresh = false;
  v1::Priority priority = v1::PRIORITY_NORMAL;
  // For how long it wants the submission with no call waiting. Absent if it ends with its call.
  std::optional<absl::Duration> claim = absl::InfiniteDuration();
  // As Terms::rig, in place of which it serves if the submission names a GPU.
  std::string rig = "";
  std::string baseline_version = "";  // As in Timing.
};

struct Receipt {
  int64_t id = 0;
  bool reused = false;  // The submission was made for another request.
};

// What a server takes requests on.
struct Terms {
  std::string device;  // What a server must have to adopt them. If it is empty, none may.
  // The most that may be pending. An owner may pass it while no more than a hundredth of it is
  // theirs at the request's priority, so that one burst shuts nobody else out.
  int64_t limit = 0;
  absl::Time now = absl::UnixEpoch();
  std::string rig = "";  // Grades that were stored with it may be reused.
};

// Terms::device for the submissions that name a model of GPU.
inline std::string DeviceNamed(const std::string& gpu) { return "the GPU " + gpu; }

// OUT_OF_RANGE at the limit, and INVALID_ARGUMENT for a misused request id.
absl::StatusOr<std::vector<Receipt>> TakeIn(Connection& connection, int64_t server,
                                            const std::vector<Request>& requests,
                                            const Terms& terms);

// What the request with this one's owner and request id got, or the id 0 if there was none.
// INVALID_ARGUMENT if it asked for something else.
absl::StatusOr<Receipt> SelectRepeat(Connection& connection, const Submission& submission);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_INTAKE_H_
