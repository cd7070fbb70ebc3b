// What the tests of the queue share.

#ifndef KERNELGATE_TESTS_SUPPORT_QUEUE_SUPPORT_H_
#define KERNELGATE_TESTS_SUPPORT_QUEUE_SUPPORT_H_

#include <grpcpp/grpcpp.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "db/sqlite/connection.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/server.h"
#include "tests/support/support.h"

namespace kernelgate {

// Throws, which fails the test, if it does not come true in far more time than any load explains.
inline void Eventually(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(2);
  while (!condition()) {
    if (absl::Now() > deadline) throw std::runtime_error("it never came true");
    absl::SleepFor(absl::Milliseconds(20));
  }
}

// For EXPECT_TRUE: the result is an error with the code, whose message contains `words`.
template <typename T>
testing::AssertionResult Refused(const absl::StatusOr<T>& result, absl::StatusCode code,
                                 const std::string& words = "") {
  const absl::Status& status = result.status();
  return testing::AssertionResult(status.code() == code &&
                                  absl::StrContains(status.message(), words))
         << status.ToString();
}

inline int64_t NumberIn(const std::filesystem::path& database, const char* sql) {
  return Must(Must(db::Connection::Open(database)).QueryInteger(sql));
}

inline v1::GradeSourceRequest HistogramRequest(const std::string& source,
                                               const std::string& request_id = "") {
  v1::GradeSourceRequest request;
  request.set_task("histogram");
  request.set_source(source);
  request.set_request_id(request_id);
  return request;
}

inline v1::SubmitSourcesRequest BatchOf(const std::vector<v1::GradeSourceRequest>& requests) {
  v1::SubmitSourcesRequest batch;
  batch.mutable_sources()->Add(requests.begin(), requests.end());
  return batch;
}

// A client of a server on a Unix socket. It sends its name in the header "who", and its token if it
// has one.
class QueueClient {
 public:
  using Stub = v1::GraderService::Stub;

  explicit QueueClient(std::string address, std::string who = "", std::string token = "")
      : address_(std::move(address)), who_(std::move(who)), token_(std::move(token)) {
    PrepareGrpc();
  }

  void Identify(grpc::ClientContext& context) const {
    context.AddMetadata("who", who_);
    if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  }

  // On a new connection each time, so that a restarted server is found at once.
  std::unique_ptr<Stub> Connect() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    return v1::GraderService::NewStub(
        grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments));
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const std::type_identity_t<Request>& request,
                                absl::Duration timeout = absl::Minutes(2)) const {
    grpc::ClientContext context;
    Identify(context);
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    Response response;
    const grpc::Status status = (*Connect().*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  absl::StatusOr<std::vector<int64_t>> Submit(
      const std::vector<v1::GradeSourceRequest>& requests) const {
    const auto response = Call(&Stub::SubmitSources, BatchOf(requests));
    if (!response.ok()) return response.status();
    return std::vector<int64_t>(response->ids().begin(), response->ids().end());
  }

  absl::StatusOr<v1::Grade> Grade(const v1::GradeSourceRequest& request) const {
    return Call(&Stub::GradeSource, request);
  }
  absl::StatusOr<v1::Grade> Wait(int64_t id, absl::Duration timeout = absl::Minutes(2)) const {
    return Call(&Stub::WaitGrade, Numbered(id), timeout);
  }
  absl::StatusOr<v1::Grade> Get(int64_t id) const { return Call(&Stub::GetGrade, Numbered(id)); }

  // These two give the results as they came.
  absl::StatusOr<std::vector<v1::BatchResult>> GradeBatch(
      const std::vector<v1::GradeSourceRequest>& requests,
      absl::Duration timeout = absl::Minutes(2)) const {
    return Stream(&Stub::GradeBatch, BatchOf(requests), timeout);
  }
  absl::StatusOr<std::vector<v1::BatchResult>> WaitAll(const std::vector<int64_t>& ids) const {
    return Stream(&Stub::WaitGrades, Listed(ids), absl::Minutes(2));
  }

  std::vector<int64_t> Cancel(const std::vector<int64_t>& ids) const {
    const auto response = Must(Call(&Stub::CancelSubmissions, Listed(ids)));
    return {response.cancelled().begin(), response.cancelled().end()};
  }

  // Waits as a patient client does, through the server's troubles.
  v1::Grade Outlast(int64_t id) const {
    Eventually([&] { return !absl::IsUnavailable(Wait(id).status()); });
    return Must(Wait(id));
  }

 private:
  template <typename Method, typename Request>
  absl::StatusOr<std::vector<v1::BatchResult>> Stream(Method method, const Request& request,
                                                      absl::Duration timeout) const {
    grpc::ClientContext context;
    Identify(context);
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    const std::unique_ptr<Stub> stub = Connect();
    const auto reader = (*stub.*method)(&context, request);
    std::vector<v1::BatchResult> results;
    for (v1::BatchResult result; reader->Read(&result);) results.push_back(result);
    const grpc::Status status = reader->Finish();
    if (status.ok()) return results;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  static v1::SubmissionIds Listed(const std::vector<int64_t>& ids) {
    v1::SubmissionIds list;
    list.mutable_ids()->Add(ids.begin(), ids.end());
    return list;
  }

  static v1::GetGradeRequest Numbered(int64_t id) {
    v1::GetGradeRequest request;
    request.set_id(id);
    return request;
  }

  std::string address_;
  std::string who_;
  std::string token_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_QUEUE_SUPPORT_H_
