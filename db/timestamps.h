// Times as the database holds them.

#ifndef KERNELGATE_DB_TIMESTAMPS_H_
#define KERNELGATE_DB_TIMESTAMPS_H_

#include <string>

#include "absl/time/time.h"

namespace kernelgate::db {

// RFC 3339 in UTC. From the year 1000 to 9999 the texts sort as the times do.
inline std::string TimestampText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_TIMESTAMPS_H_
