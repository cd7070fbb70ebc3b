// Times as the database holds them.

#ifndef KERNELGATE_DB_TIMESTAMPS_H_
#define KERNELGATE_DB_TIMESTAMPS_H_

#include <string>

#include "absl/time/time.h"
#include "google/protobuf/util/time_util.h"

namespace kernelgate::db {

// RFC 3339 in UTC. From the year 1000 to 9999 the texts sort as the times do.
inline std::string TimestampText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

// For the columns whose names end in _us.
inline int64_t MicrosOf(const google::protobuf::Timestamp& time) {
  return absl::ToUnixMicros(absl::FromUnixSeconds(time.seconds()) +
                            absl::Nanoseconds(time.nanos()));
}
inline google::protobuf::Timestamp TimestampAt(int64_t micros) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(micros);
}

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_TIMESTAMPS_H_
