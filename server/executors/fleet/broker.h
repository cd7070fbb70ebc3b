// A connection to NATS. Nothing else in kernelgate calls its library.

#ifndef KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_H_
#define KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/executors/fleet/broker_options.h"
#include "server/executors/fleet/subjects.h"

namespace kernelgate::fleet {

// Unique to each call.
std::string NewName();

struct Message {
  std::string data;
  std::string reply_to;
};

// Messages for one subject, or the tickets for one model of GPU. Not thread-safe. The broker must
// outlive it.
class Inbox {
 public:
  virtual ~Inbox() = default;
  // Nothing if none comes in time. A ticket is acknowledged before it is returned.
  virtual absl::StatusOr<std::optional<Message>> Next(absl::Duration timeout) = 0;
};

// Thread-safe. It reconnects for as long as it lives, and meanwhile gives UNAVAILABLE.
class Broker {
 public:
  // Also makes the fleet's stream. INVALID_ARGUMENT for a bad option or file.
  static absl::StatusOr<std::unique_ptr<Broker>> Connect(const BrokerOptions& options);
  ~Broker();

  const Subjects& subjects() const { return subjects_; }
  bool connected() const;
  // Rises with each new connection, before which the broker may have lost everything.
  uint64_t reconnects() const;
  // The most data that a Piece may have.
  size_t piece_bytes() const;

  absl::Status Publish(const std::string& subject, const std::string& data);
  // NOT_FOUND if nobody listens.
  absl::StatusOr<std::string> Ask(const std::string& subject, const std::string& data);
  absl::StatusOr<std::unique_ptr<Inbox>> Listen(const std::string& subject);

  // Both make what JetStream lacks for it.
  absl::Status QueueTicket(const std::string& gpu, const std::string& ticket);
  absl::StatusOr<std::unique_ptr<Inbox>> PullTickets(const std::string& gpu);

 private:
  struct Handles;

  Broker(std::unique_ptr<Handles> handles, const std::string& fleet);
  absl::Status MakeStream();

  const std::unique_ptr<Handles> handles_;
  const Subjects subjects_;
};

}  // namespace kernelgate::fleet

#endif  // KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_H_
