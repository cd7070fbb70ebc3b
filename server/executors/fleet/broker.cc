#include "server/executors/fleet/broker.h"

#include <nats/nats.h>

#include <random>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status_macros.h"

namespace kernelgate::fleet {
namespace {

constexpr int64_t kTimeoutMs = 2000;
// Longer than the server takes to publish a ticket again.
constexpr absl::Duration kTicketLifetime = absl::Minutes(1);

absl::Status FromNats(natsStatus code, absl::string_view doing) {
  if (code == NATS_OK) return absl::OkStatus();
  natsStatus last = NATS_OK;
  const char* detail = nats_GetLastError(&last);
  absl::string_view text = detail != nullptr && last == code ? detail : natsStatus_GetText(code);
  // The library starts with a place in its source.
  if (absl::StartsWith(text, "(") && absl::StrContains(text, "): ")) {
    text.remove_prefix(text.find("): ") + 3);
  }
  if (text.empty()) text = natsStatus_GetText(code);
  return {code == NATS_NO_RESPONDERS ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
          absl::StrCat(doing, ": ", Printable(text, 300))};
}

Message TakeMessage(natsMsg* message) {
  const char* reply_to = natsMsg_GetReply(message);
  Message taken = {"", reply_to == nullptr ? "" : reply_to};
  const int length = natsMsg_GetDataLength(message);
  if (length > 0) taken.data.assign(natsMsg_GetData(message), length);
  natsMsg_Destroy(message);
  return taken;
}

class NatsInbox final : public Inbox {
 public:
  NatsInbox(natsSubscription* subscription, bool pulls)
      : subscription_(subscription, natsSubscription_Destroy), pulls_(pulls) {}

  absl::StatusOr<std::optional<Message>> Next(absl::Duration timeout) override {
    const int64_t milliseconds = std::max<int64_t>(absl::ToInt64Milliseconds(timeout), 1);
    natsMsg* message = nullptr;
    const natsStatus code =
        pulls_ ? Pull(milliseconds, message)
               : natsSubscription_NextMsg(&message, subscription_.get(), milliseconds);
    if (code == NATS_TIMEOUT) return std::nullopt;
    KG_RETURN_IF_ERROR(FromNats(code, "cannot receive from the broker"));
    return TakeMessage(message);
  }

 private:
  natsStatus Pull(int64_t milliseconds, natsMsg*& message) {
    natsMsgList list = {};
    const natsStatus code =
        natsSubscription_Fetch(&list, subscription_.get(), 1, milliseconds, nullptr);
    if (code != NATS_OK) return code;
    if (list.Count > 0) message = std::exchange(list.Msgs[0], nullptr);
    natsMsgList_Destroy(&list);
    if (message == nullptr) return NATS_TIMEOUT;
    natsMsg_Ack(message, nullptr);
    return NATS_OK;
  }

  const std::unique_ptr<natsSubscription, void (*)(natsSubscription*)> subscription_;
  const bool pulls_;
};

absl::Status Refused(natsStatus code, absl::string_view what) {
  if (code == NATS_OK) return absl::OkStatus();
  return absl::InvalidArgumentError(FromNats(code, absl::StrCat("cannot use ", what)).message());
}

absl::Status SetIdentity(natsOptions* settings, const BrokerOptions& options) {
  if (!options.credentials_file.empty()) {
    // The library reads it only when it connects, and then does not name it.
    const absl::Status readable = ReadFile(options.credentials_file, 1).status();
    if (!readable.ok()) return absl::InvalidArgumentError(readable.message());
    KG_RETURN_IF_ERROR(Refused(natsOptions_SetUserCredentialsFromFiles(
                                   settings, options.credentials_file.c_str(), nullptr),
                               options.credentials_file.native()));
  }
  if (options.password_file.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> bytes = ReadFile(options.password_file, 4096);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  KG_ASSIGN_OR_RETURN(std::string secret, DecodeText(*bytes, options.password_file));
  absl::StripAsciiWhitespace(&secret);
  // The library puts both into JSON as they are.
  const auto is_plain = [](char letter) {
    return letter != '"' && letter != '\\' && !absl::ascii_iscntrl(letter);
  };
  if (secret.empty() || !absl::c_all_of(secret + options.user, is_plain)) {
    return absl::InvalidArgumentError(
        options.password_file.string() +
        " must hold one line, and neither it nor the user may have a quote or a backslash");
  }
  return Refused(options.user.empty()
                     ? natsOptions_SetToken(settings, secret.c_str())
                     : natsOptions_SetUserInfo(settings, options.user.c_str(), secret.c_str()),
                 options.password_file.native());
}

absl::Status SetTls(natsOptions* settings, const BrokerOptions& options) {
  if (options.ca.empty() && options.certificate.empty() &&
      !absl::StrContains(absl::AsciiStrToLower(options.url), "tls://")) {
    return absl::OkStatus();
  }
  KG_RETURN_IF_ERROR(Refused(natsOptions_SetSecure(settings, true), "TLS"));
  if (!options.ca.empty()) {
    KG_RETURN_IF_ERROR(Refused(natsOptions_LoadCATrustedCertificates(settings, options.ca.c_str()),
                               options.ca.native()));
  }
  if (options.certificate.empty()) return absl::OkStatus();
  return Refused(
      natsOptions_LoadCertificatesChain(settings, options.certificate.c_str(), options.key.c_str()),
      options.certificate.native());
}

absl::Status Configure(natsOptions* settings, const BrokerOptions& options) {
  const auto is_letter = [](char letter) { return absl::ascii_isalnum(letter) || letter == '-'; };
  if (options.fleet.empty() || options.fleet.size() > 64 ||
      !absl::c_all_of(options.fleet, is_letter)) {
    return absl::InvalidArgumentError("a fleet's name is 1 to 64 letters, digits and hyphens");
  }
  const std::vector<std::string> urls = absl::StrSplit(options.url, ',', absl::SkipWhitespace());
  if (urls.empty()) return absl::InvalidArgumentError("the broker's URL is empty");
  std::vector<const char*> pointers;
  pointers.reserve(urls.size());
  for (const std::string& url : urls) pointers.push_back(url.c_str());
  KG_RETURN_IF_ERROR(Refused(natsOptions_SetServers(settings, pointers.data(), pointers.size()),
                             "the broker's URL"));
  natsOptions_SetName(settings, "kernelgate");
  natsOptions_SetMaxReconnect(settings, -1);
  natsOptions_SetReconnectWait(settings, 250);
  natsOptions_SetPingInterval(settings, 2000);
  natsOptions_SetMaxPingsOut(settings, 5);
  natsOptions_SetFailRequestsOnDisconnect(settings, true);
  natsOptions_SetSendAsap(settings, true);
  natsOptions_SetDisconnectedCB(
      settings,
      [](natsConnection* connection, void*) {
        if (natsConnection_IsClosed(connection)) return;
        Log(Severity::kWarning, "broker_lost", "the broker is out of reach");
      },
      nullptr);
  natsOptions_SetReconnectedCB(
      settings,
      [](natsConnection*, void*) { Log(Severity::kNotice, "broker_back", "the broker is back"); },
      nullptr);
  natsOptions_SetErrorHandler(
      settings,
      [](natsConnection*, natsSubscription*, natsStatus code, void*) {
        Log(Severity::kWarning, "broker_error",
            absl::StrCat("the broker: ", natsStatus_GetText(code)));
      },
      nullptr);
  KG_RETURN_IF_ERROR(SetIdentity(settings, options));
  return SetTls(settings, options);
}

absl::Status OutOfReach() { return absl::UnavailableError("the broker is out of reach"); }

}  // namespace

std::string NewName() {
  std::random_device random;
  return absl::StrFormat("%08x%08x", random(), random());
}

struct Broker::Handles {
  ~Handles() {
    jsCtx_Destroy(jetstream);
    natsConnection_Destroy(connection);
  }

  natsConnection* connection = nullptr;
  jsCtx* jetstream = nullptr;
};

Broker::Broker(std::unique_ptr<Handles> handles, const std::string& fleet)
    : handles_(std::move(handles)), subjects_(fleet) {}

Broker::~Broker() {
  if (connected()) natsConnection_FlushTimeout(handles_->connection, kTimeoutMs);
}

absl::StatusOr<std::unique_ptr<Broker>> Broker::Connect(const BrokerOptions& options) {
  natsOptions* settings = nullptr;
  KG_RETURN_IF_ERROR(FromNats(natsOptions_Create(&settings), "cannot start NATS's library"));
  const absl::Cleanup destroy = [settings] { natsOptions_Destroy(settings); };
  KG_RETURN_IF_ERROR(Configure(settings, options));
  auto handles = std::make_unique<Handles>();
  // libnats 3.4 takes a signature that starts with a zero byte for an empty one, so the broker
  // refuses good credentials once in 256 connections. Each has a new nonce to sign.
  natsStatus connected = NATS_CONNECTION_AUTH_FAILED;
  for (int tries = options.credentials_file.empty() ? 1 : 3;
       tries > 0 && connected == NATS_CONNECTION_AUTH_FAILED; --tries) {
    connected = natsConnection_Connect(&handles->connection, settings);
  }
  KG_RETURN_IF_ERROR(FromNats(connected, "cannot connect to the broker"));
  jsOptions patience;
  jsOptions_Init(&patience);
  patience.Wait = kTimeoutMs;
  KG_RETURN_IF_ERROR(
      FromNats(natsConnection_JetStream(&handles->jetstream, handles->connection, &patience),
               "cannot use JetStream"));
  std::unique_ptr<Broker> broker(new Broker(std::move(handles), options.fleet));
  const absl::Status made = broker->MakeStream();
  if (made.ok()) return broker;
  return absl::UnavailableError(absl::StrCat(made.message(), "; the broker needs JetStream (-js)"));
}

bool Broker::connected() const {
  return natsConnection_Status(handles_->connection) == NATS_CONN_STATUS_CONNECTED;
}

uint64_t Broker::reconnects() const {
  natsStatistics* statistics = nullptr;
  uint64_t count = 0;
  if (natsStatistics_Create(&statistics) == NATS_OK &&
      natsConnection_GetStats(handles_->connection, statistics) == NATS_OK) {
    natsStatistics_GetCounts(statistics, nullptr, nullptr, nullptr, nullptr, &count);
  }
  natsStatistics_Destroy(statistics);
  return count;
}

size_t Broker::piece_bytes() const {
  constexpr int64_t kEnvelopeBytes = 256;
  return std::max(natsConnection_GetMaxPayload(handles_->connection) - kEnvelopeBytes,
                  kEnvelopeBytes);
}

absl::Status Broker::Publish(const std::string& subject, const std::string& data) {
  // The library would keep it, and a heartbeat that comes late is a lie.
  if (!connected()) return OutOfReach();
  return FromNats(
      natsConnection_Publish(handles_->connection, subject.c_str(), data.data(), data.size()),
      "cannot publish");
}

absl::StatusOr<std::string> Broker::Ask(const std::string& subject, const std::string& data) {
  if (!connected()) return OutOfReach();
  natsMsg* reply = nullptr;
  KG_RETURN_IF_ERROR(FromNats(natsConnection_Request(&reply, handles_->connection, subject.c_str(),
                                                     data.data(), data.size(), kTimeoutMs),
                              "no answer"));
  return TakeMessage(reply).data;
}

absl::StatusOr<std::unique_ptr<Inbox>> Broker::Listen(const std::string& subject) {
  natsSubscription* subscription = nullptr;
  KG_RETURN_IF_ERROR(
      FromNats(natsConnection_SubscribeSync(&subscription, handles_->connection, subject.c_str()),
               "cannot subscribe"));
  return std::make_unique<NatsInbox>(subscription, false);
}

absl::Status Broker::MakeStream() {
  const std::string name = subjects_.Stream();
  const std::string tickets = subjects_.AllTickets();
  const char* subject = tickets.c_str();
  jsStreamConfig stream;
  jsStreamConfig_Init(&stream);
  stream.Name = name.c_str();
  stream.Subjects = &subject;
  stream.SubjectsLen = 1;
  stream.Retention = js_WorkQueuePolicy;
  stream.Storage = js_MemoryStorage;
  stream.MaxAge = absl::ToInt64Nanoseconds(kTicketLifetime);
  jsErrCode error = {};
  const natsStatus code = js_AddStream(nullptr, handles_->jetstream, &stream, nullptr, &error);
  // An operator may have made it with other settings, such as replicas.
  return FromNats(error == JSStreamNameExistErr ? NATS_OK : code, "cannot make the stream " + name);
}

absl::Status Broker::QueueTicket(const std::string& gpu, const std::string& ticket) {
  if (!connected()) return OutOfReach();
  const auto publish = [&] {
    return FromNats(js_Publish(nullptr, handles_->jetstream, subjects_.Tickets(gpu).c_str(),
                               ticket.data(), ticket.size(), nullptr, nullptr),
                    "cannot queue a ticket");
  };
  absl::Status status = publish();
  if (!absl::IsNotFound(status)) return status;
  KG_RETURN_IF_ERROR(MakeStream());
  return publish();
}

absl::StatusOr<std::unique_ptr<Inbox>> Broker::PullTickets(const std::string& gpu) {
  if (!connected()) return OutOfReach();
  KG_RETURN_IF_ERROR(MakeStream());
  const std::string stream = subjects_.Stream();
  const std::string name = Subjects::Consumer(gpu);
  const std::string subject = subjects_.Tickets(gpu);
  jsConsumerConfig consumer;
  jsConsumerConfig_Init(&consumer);
  consumer.Durable = name.c_str();
  consumer.FilterSubject = subject.c_str();
  consumer.AckPolicy = js_AckExplicit;
  // A ticket is acknowledged when it is pulled, so these matter only if a pull is lost.
  consumer.AckWait = absl::ToInt64Nanoseconds(absl::Seconds(5));
  consumer.MaxDeliver = 3;
  consumer.MaxWaiting = 100'000;
  KG_RETURN_IF_ERROR(FromNats(
      js_AddConsumer(nullptr, handles_->jetstream, stream.c_str(), &consumer, nullptr, nullptr),
      "cannot make a consumer"));
  // Bound to it, since the library deletes one that a subscription has made.
  jsSubOptions bound;
  jsSubOptions_Init(&bound);
  bound.Stream = stream.c_str();
  bound.Consumer = name.c_str();
  natsSubscription* subscription = nullptr;
  KG_RETURN_IF_ERROR(FromNats(js_PullSubscribe(&subscription, handles_->jetstream, subject.c_str(),
                                               name.c_str(), nullptr, &bound, nullptr),
                              "cannot pull tickets"));
  return std::make_unique<NatsInbox>(subscription, true);
}

}  // namespace kernelgate::fleet
