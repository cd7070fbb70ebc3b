#include "web/site.h"

#include <httplib.h>

#include <thread>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "web/pages.h"
#include "web/templates.h"

namespace kernelgate::web {
namespace {

constexpr size_t kSiteThreads = 32;

struct PageRoute {
  const char* path;  // One that ends in a slash is followed by a subject, but for "/".
  const char* name;
  absl::StatusOr<Fields> (*fill)(const Visit&);
};

constexpr PageRoute kRoutes[] = {
    {"/", "standings", StandingsPage},    {"/tasks/", "task", TaskPage},
    {"/entrant", "history", EntrantPage}, {"/grades/", "grade", GradePage},
    {"/runs", "runs", RunsPage},          {"/runs/", "run", RunPage},
    {"/status", "status", StatusPage}};

int HttpCodeOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kFailedPrecondition:
      return 409;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 503;
    default:
      return 500;
  }
}

// A browser sends the token as the password, with any user.
absl::StatusOr<std::optional<std::string>> AuthorizationOf(const httplib::Request& request) {
  if (!request.has_header("Authorization")) return std::nullopt;
  std::string header = request.get_header_value("Authorization");
  std::string pair;
  if (absl::StartsWithIgnoreCase(header, "Basic ") &&
      absl::Base64Unescape(header.substr(6), &pair)) {
    header = "Bearer " + pair.substr(pair.find(':') + 1);
  }
  // gRPC aborts on other bytes in a header.
  if (header.size() > 1024 || !absl::c_all_of(header, absl::ascii_isprint)) {
    return absl::UnauthenticatedError("this server does not know the token");
  }
  return header;
}

std::unique_ptr<httplib::Server> MakeHttpServer(const SiteOptions& options) {
  if (options.tls_key.empty()) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>(options.tls_certificate.c_str(),
                                              options.tls_key.c_str());
}

}  // namespace

class Site::Listener {
 public:
  Listener(SiteOptions options, Templates templates)
      : options_(std::move(options)),
        templates_(std::move(templates)),
        server_(MakeHttpServer(options_)) {
    server_->new_task_queue = [] { return new httplib::ThreadPool(kSiteThreads); };
    server_->set_keep_alive_timeout(1);
    server_->set_payload_max_length(0);
    // The default would let a second server take half of the requests.
    server_->set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_->set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
          "base-uri 'none'; frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "no-referrer"},
         {"Cache-Control", "no-store"}});
    // The library's own routing uses std::regex, which a long path can overflow the stack with.
    server_->set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          if (const absl::Status status = Answer(request, response); !status.ok())
            Refuse(status, response);
          return httplib::Server::HandlerResponse::Handled;
        });
  }

  ~Listener() {
    server_->stop();
    if (thread_.joinable()) thread_.join();
  }

  // Gives the address with its real port.
  absl::StatusOr<std::string> Listen() {
    const size_t colon = options_.address.rfind(':');
    const std::string named = options_.address.substr(0, colon);
    const std::string host(absl::StripSuffix(absl::StripPrefix(named, "["), "]"));
    int port = 0;
    if (!absl::SimpleAtoi(options_.address.substr(colon + 1), &port)) {
      return absl::InvalidArgumentError("the pages need HOST:PORT");
    }
    if (port == 0) {
      port = server_->bind_to_any_port(host);
    } else if (!server_->bind_to_port(host, port)) {
      port = -1;
    }
    if (port < 0) {
      return absl::UnavailableError("cannot listen on " + options_.address +
                                    "; is the port taken, or the host not this machine?");
    }
    thread_ = std::thread([this] { server_->listen_after_bind(); });
    // Until then, stop() would do nothing.
    while (!server_->is_running()) absl::SleepFor(absl::Milliseconds(1));
    return absl::StrCat(named, ":", port);
  }

 private:
  absl::Status Answer(const httplib::Request& request, httplib::Response& response) const {
    response.status = 200;
    if (request.method != "GET" && request.method != "HEAD") {
      response.status = 405;
      response.set_header("Allow", "GET, HEAD");
    } else if (request.path == "/healthz") {
      response.set_content("ok\n", "text/plain");
    } else if (request.path == "/style.css") {
      response.set_content(templates_.style_sheet(), "text/css");
    } else if (!options_.answers_to(request.get_header_value("Host"))) {
      return absl::PermissionDeniedError("without tokens, these pages are only for localhost");
    } else {
      return AnswerReader(request, response);
    }
    return absl::OkStatus();
  }

  absl::Status AnswerReader(const httplib::Request& request, httplib::Response& response) const {
    Visit visit = {options_.channel, std::nullopt, request.path, "", {}};
    KG_ASSIGN_OR_RETURN(visit.authorization, AuthorizationOf(request));
    KG_RETURN_IF_ERROR(options_.admit(visit.authorization));
    if (request.path == "/metrics") {
      KG_ASSIGN_OR_RETURN(const v1::ServerStatus status, visit.Call(&GraderStub::GetStatus, {}));
      response.set_content(options_.metrics(status), "text/plain; version=0.0.4");
      return absl::OkStatus();
    }
    for (const char* name : {"gpu", "protocol", "version", "run", "model", "since", "until", "page",
                             "owner", "task"}) {
      if (request.has_param(name))
        visit.parameters[name] = Printable(request.get_param_value(name));
    }
    const size_t slash = request.path.find('/', 1);
    const std::string path =
        slash == std::string::npos ? request.path : request.path.substr(0, slash + 1);
    visit.subject = Printable(request.path.substr(path.size()));
    for (const PageRoute& route : kRoutes) {
      if (path != route.path) continue;
      KG_ASSIGN_OR_RETURN(Fields fields, route.fill(visit));
      KG_ASSIGN_OR_RETURN(const std::string page, templates_.Render(route.name, std::move(fields)));
      response.set_content(page, "text/html; charset=utf-8");
      return absl::OkStatus();
    }
    return absl::NotFoundError("there is no such page");
  }

  void Refuse(const absl::Status& status, httplib::Response& response) const {
    response.status = HttpCodeOf(status);
    if (response.status == 401)
      response.set_header("WWW-Authenticate", "Basic realm=\"kernelgate\"");
    const Fields fields = {{"title", absl::StrCat("Error ", response.status)},
                           {"message", Printable(status.message())},
                           {"needs_token", response.status == 401}};
    response.set_content(templates_.Render("error", fields).value_or(""),
                         "text/html; charset=utf-8");
  }

  const SiteOptions options_;
  const Templates templates_;
  const std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

Site::Site() = default;
Site::~Site() = default;

absl::StatusOr<std::unique_ptr<Site>> Site::Start(SiteOptions options) {
  KG_ASSIGN_OR_RETURN(Templates templates, Templates::Read(options.pages));
  std::unique_ptr<Site> site(new Site());
  site->listener_ = std::make_unique<Listener>(std::move(options), std::move(templates));
  KG_ASSIGN_OR_RETURN(site->address_, site->listener_->Listen());
  return site;
}

}  // namespace kernelgate::web
