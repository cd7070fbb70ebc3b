// The program's commands. Each prints its result and returns the exit code.

#ifndef KERNELGATE_CLIENTS_CLI_COMMANDS_H_
#define KERNELGATE_CLIENTS_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/server.h"

namespace kernelgate::cli {

enum ExitCode { kSuccess = 0, kGateFailed = 1, kWrongUsage = 2, kNotGraded = 3, kSlower = 4 };

struct Arguments {
  std::string server;  // If empty, a private server is started with `local`.
  ServerOptions local;
  bool allow_remote = false;
  bool json = false;
  std::string task;
  std::string file;
  int64_t grade = 0;
  std::optional<int32_t> trial;
  std::optional<int64_t> seed;
  std::string baseline = "";

  // For the commands that work on many tasks. Empty lists mean the defaults.
  std::vector<std::string> tasks = {};
  std::vector<std::string> parts = {};
  std::vector<std::string> baselines = {};
  int seeds = 2;
  bool fresh = false;

  std::string route = "";
  std::string target = "";

  bool thorough = false;
  std::string request_id = "";
  std::vector<std::string> files = {};

  // How `server` is reached.
  bool server_is_from_environment = false;
  bool tls = false;
  std::string tls_ca = "";
  std::string token_file = "";
  bool allow_cleartext_tokens = false;

  // For the commands on tokens.
  std::string owner = "";
  std::vector<std::string> roles = {"submit"};
  int64_t token_id = 0;

  // For backup, prune and export.
  std::string output = "";
  std::string older_than = "";
  bool dry_run = false;
  std::string format = "";
  bool export_trials = false;
  bool export_sources = false;

  // For training.
  bool completion = false;
  bool feedback = false;
  std::string priority = "";
  std::string reward = "";
  bool allow_emulator = false;
  bool skip_unsupported = false;
  std::vector<int64_t> grades = {};
  std::vector<int> ks = {1, 5, 10};
  std::vector<double> ps = {1, 2};
  // Labels of a request, or filters of the leaderboard.
  std::optional<std::string> run = std::nullopt;
  std::optional<std::string> model = std::nullopt;
  std::string gpu = "";
  // For comparisons and check.
  std::string against = "";
  std::optional<std::string> base = std::nullopt;
  std::optional<double> threshold_percent = std::nullopt;
  std::string list = "kernelgate.textproto";
  std::string junit = "";
  std::string summary = "";
  bool annotations = false;
  // For the leaderboard.
  std::string task_version = "";
  int protocol = 0;
  std::string since = "";
  std::string until = "";
  std::optional<std::string> history = std::nullopt;
  bool runs = false;
  std::optional<int64_t> progress = std::nullopt;
  int page_size = 0;
  std::string page = "";
  std::string reason = "";
  int repeats = 30;  // For bench.
  // For a worker.
  std::string name = "";
  int slots = 0;
  bool json_logs = false;
};

ExitCode Serve(const Arguments& arguments);
ExitCode Work(const Arguments& arguments);
ExitCode ShowStatus(const Arguments& arguments);
ExitCode Check(const Arguments& arguments);
ExitCode Leaderboard(const Arguments& arguments);
ExitCode Withdraw(const Arguments& arguments);
ExitCode Bench(const Arguments& arguments);
ExitCode Grade(const Arguments& arguments);
ExitCode Submit(const Arguments& arguments);
ExitCode Wait(const Arguments& arguments);
ExitCode Cancel(const Arguments& arguments);
ExitCode Reward(const Arguments& arguments);
ExitCode Eval(const Arguments& arguments);
ExitCode Compile(const Arguments& arguments);
ExitCode Tasks(const Arguments& arguments);
ExitCode Show(const Arguments& arguments);
ExitCode Prompt(const Arguments& arguments);
ExitCode Replay(const Arguments& arguments);
ExitCode Doctor(const Arguments& arguments);
ExitCode Audit(const Arguments& arguments);
ExitCode Baseline(const Arguments& arguments);
ExitCode CreateToken(const Arguments& arguments);
ExitCode ListTokens(const Arguments& arguments);
ExitCode RevokeToken(const Arguments& arguments);
ExitCode Backup(const Arguments& arguments);
ExitCode Prune(const Arguments& arguments);
ExitCode Export(const Arguments& arguments);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_COMMANDS_H_
