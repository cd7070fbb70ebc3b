// Options that several commands have. Only main.cc includes it, since CLI11 is slow to compile.

#ifndef KERNELGATE_CLIENTS_CLI_OPTIONS_H_
#define KERNELGATE_CLIENTS_CLI_OPTIONS_H_

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <map>
#include <string>

#include "clients/cli/commands.h"

namespace kernelgate::cli {

inline constexpr char kBaselineNames[] = "fastest, naive, pytorch-eager or pytorch-compile";

inline std::string RefuseEmptyPath(const std::string& path) {
  return path.empty() ? "the path is empty" : "";
}

template <typename Path>
CLI::Option* AddFileOption(CLI::App& command, const char* name, Path& path, const char* help) {
  return command.add_option(name, path, help)->type_name("FILE")->check(RefuseEmptyPath);
}

inline void AddDatabaseOption(CLI::App& command, Arguments& arguments) {
  AddFileOption(command, "--db", arguments.local.database, "The SQLite database")
      ->default_str(arguments.local.database.string());
}

inline void AddLocalOptions(CLI::App& command, Arguments& arguments) {
  static const auto* const kDevices =
      new std::map<std::string, DeviceChoice>{{"auto", DeviceChoice::kAuto},
                                              {"cuda", DeviceChoice::kCuda},
                                              {"hip", DeviceChoice::kHip},
                                              {"emulator", DeviceChoice::kEmulator}};
  AddDatabaseOption(command, arguments);
  command
      .add_option_function<std::string>(
          "--device",
          [&arguments](const std::string& name) { arguments.local.device = kDevices->at(name); },
          "What to grade on; auto takes a GPU if there is one")
      ->check(CLI::IsMember(*kDevices));
  command
      .add_option("--tasks", arguments.local.task_folders,
                  "Your own task's folder, or a folder of them; may be repeated")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

inline void AddJsonOption(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the API's message as JSON");
}

inline void AddSuiteOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  AddJsonOption(command, arguments);
  command.add_option("TASK", arguments.tasks, "Tasks' names; all tasks by default");
}

inline void AddRemoteOptions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--server", arguments.server,
                  "A running server; by default KERNELGATE_SERVER, or else a private one")
      ->type_name("ADDRESS")
      ->excludes("--db");
  command.add_flag("--tls", arguments.tls, "Use TLS, and trust the system's authorities");
  AddFileOption(command, "--tls-ca", arguments.tls_ca,
                "Use TLS, and trust the certificates in this PEM file");
  AddFileOption(command, "--token-file", arguments.token_file,
                "Holds the token; by default KERNELGATE_TOKEN does");
  command.add_flag("--allow-cleartext-tokens", arguments.allow_cleartext_tokens,
                   "Send the token beyond loopback without TLS");
}

// For a command that has been parsed. KERNELGATE_SERVER stands for --server, unless an option asks
// for a private server. CLI11's own `envname` would make that a conflict. Throws a ParseError if
// there is no server, and the command or one of its options needs one.
inline void ChooseServer(const CLI::App& command, bool required, Arguments& arguments) {
  const auto given = [&command](const char* name) {
    const CLI::Option* option = command.get_option_no_throw(name);
    return option != nullptr && option->count() > 0;
  };
  if (command.get_option_no_throw("--server") == nullptr) return;
  const char* const address = std::getenv("KERNELGATE_SERVER");
  if (address != nullptr && !given("--server") && !given("--db") && !given("--device") &&
      !given("--tasks")) {
    arguments.server = address;
    arguments.server_is_from_environment = true;
  }
  if (given("--server") || !arguments.server.empty()) return;
  if (required) throw CLI::RequiredError("--server");
  for (const char* name : {"--tls", "--tls-ca", "--token-file", "--allow-cleartext-tokens"}) {
    if (given(name)) throw CLI::RequiresError(name, "--server");
  }
}

inline void AddClientOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  AddRemoteOptions(command, arguments);
  command.get_option("--server")->excludes("--device", "--tasks");
  AddJsonOption(command, arguments);
}

inline void AddRouteOption(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--route", arguments.route,
                  "nvrtc, nvcc, hiprtc or strict; by default nvcc takes whatever NVRTC refuses")
      ->type_name("NAME");
}

inline void AddSourceOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command.add_option("TASK", arguments.task, "A task's name")->required();
  command.add_option("FILE", arguments.file, "The source, or - for standard input")->required();
  AddRouteOption(command, arguments);
}

inline void AddAccessOptions(CLI::App& serve, Arguments& arguments) {
  ServerOptions& options = arguments.local;
  AddFileOption(serve, "--tls-cert", options.tls_certificate,
                "The server's certificate and then its issuers', as PEM");
  AddFileOption(serve, "--tls-key", options.tls_key, "The certificate's private key, as PEM");
  serve.add_flag("--allow-unauthenticated", arguments.allow_remote,
                 "Listen beyond loopback although the database has no tokens");
  serve.add_flag("--allow-cleartext-tokens", options.allow_cleartext_tokens,
                 "Take tokens beyond loopback without TLS");
  serve.add_flag("--allow-anonymous-read", options.allow_anonymous_read,
                 "Give the role read to every caller, even one without a token");
}

inline void AddGradingOptions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--baseline", arguments.baseline,
                  std::string("What the speedup is over: ") + kBaselineNames)
      ->type_name("NAME");
  command.add_flag("--thorough", arguments.thorough, "Check every element of every trial");
  command.add_flag("--fresh", arguments.fresh, "Grade again what has been graded before");
  command.add_option("--priority", arguments.priority, "In the server's queue; normal by default")
      ->check(CLI::IsMember({"low", "normal", "high"}));
}

inline void AddLabelOptions(CLI::App& command, Arguments& arguments) {
  command.add_option("--run", arguments.run, "The run's name, for the leaderboard")
      ->type_name("NAME");
  command.add_option("--gpu", arguments.gpu, "The model of GPU, where a fleet has several")
      ->type_name("MODEL");
}

inline CLI::Option* AddThresholdOption(CLI::App& command, Arguments& arguments) {
  return command
      .add_option("--threshold", arguments.threshold_percent,
                  "The change in time that counts; 2 by default")
      ->type_name("PERCENT")
      ->check(CLI::Range(0.01, 1000.0));
}

// For a server or a worker.
inline void AddDaemonOptions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--drain-seconds", arguments.local.drain_seconds,
                  "How long it goes on grading after SIGTERM")
      ->check(CLI::Range(0, 86'400))
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--log-format",
          [&arguments](const std::string& name) { arguments.json_logs = name == "json"; },
          "json also logs every grade")
      ->check(CLI::IsMember({"text", "json"}));
  fleet::BrokerOptions& broker = arguments.local.broker;
  CLI::Option* url =
      command
          .add_option("--nats", broker.url, "A fleet's broker: nats://HOST:PORT or tls://HOST:PORT")
          ->type_name("URL")
          ->check([](const std::string& text) { return text.empty() ? "the URL is empty" : ""; });
  for (CLI::Option* option :
       {command.add_option("--fleet", broker.fleet, "Keeps fleets apart that share a broker")
            ->type_name("NAME")
            ->capture_default_str(),
        command.add_option("--nats-user", broker.user, "The user at the broker")->type_name("NAME"),
        AddFileOption(command, "--nats-password-file", broker.password_file,
                      "Holds that user's password, or with no user a token"),
        AddFileOption(command, "--nats-creds", broker.credentials_file, "A NATS credentials file"),
        AddFileOption(command, "--nats-ca", broker.ca,
                      "Use TLS, and trust the certificates in this PEM file"),
        AddFileOption(command, "--nats-cert", broker.certificate,
                      "A client certificate for the broker, as PEM"),
        AddFileOption(command, "--nats-key", broker.key, "Its private key")}) {
    option->needs(url);
  }
  command.get_option("--nats-user")->needs("--nats-password-file");
  command.get_option("--nats-cert")->needs("--nats-key");
  command.get_option("--nats-key")->needs("--nats-cert");
}

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OPTIONS_H_
