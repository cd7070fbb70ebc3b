// The command line's grammar.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "clients/cli/commands.h"

namespace kernelgate::cli {
namespace {

constexpr char kBaselineNames[] = "naive, pytorch-eager or pytorch-compile";

std::string RefuseEmptyPath(const std::string& path) {
  return path.empty() ? "the path is empty" : "";
}

template <typename Path>
CLI::Option* AddFileOption(CLI::App& command, const char* name, Path& path, const char* help) {
  return command.add_option(name, path, help)->type_name("FILE")->check(RefuseEmptyPath);
}

void AddDatabaseOption(CLI::App& command, Arguments& arguments) {
  AddFileOption(command, "--db", arguments.local.database, "The SQLite database")
      ->default_str(arguments.local.database.string());
}

void AddLocalOptions(CLI::App& command, Arguments& arguments) {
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

void AddJsonOption(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the API's message as JSON");
}

void AddSuiteOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  AddJsonOption(command, arguments);
  command.add_option("TASK", arguments.tasks, "Tasks' names; all tasks by default");
}

void AddRemoteOptions(CLI::App& command, Arguments& arguments) {
  CLI::Option* server = command
                            .add_option("--server", arguments.server,
                                        "A running server; without it a private one is started")
                            ->type_name("ADDRESS")
                            ->excludes("--db");
  for (CLI::Option* option :
       {command.add_flag("--tls", arguments.tls, "Use TLS, and trust the system's authorities"),
        AddFileOption(command, "--tls-ca", arguments.tls_ca,
                      "Use TLS, and trust the certificates in this PEM file"),
        AddFileOption(command, "--token-file", arguments.token_file,
                      "Holds the token; by default KERNELGATE_TOKEN does"),
        command.add_flag("--allow-cleartext-tokens", arguments.allow_cleartext_tokens,
                         "Send the token beyond loopback without TLS")}) {
    option->needs(server);
  }
}

void AddClientOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  AddRemoteOptions(command, arguments);
  command.get_option("--server")->excludes("--device", "--tasks");
  AddJsonOption(command, arguments);
}

void AddRouteOption(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--route", arguments.route,
                  "nvrtc, nvcc or hiprtc; by default nvcc takes whatever NVRTC refuses")
      ->type_name("NAME");
}

void AddSourceOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command.add_option("TASK", arguments.task, "A task's name")->required();
  command.add_option("FILE", arguments.file, "The source, or - for standard input")->required();
  AddRouteOption(command, arguments);
}

void AddAccessOptions(CLI::App& serve, Arguments& arguments) {
  ServerOptions& options = arguments.local;
  AddFileOption(serve, "--tls-cert", options.tls_certificate,
                "The server's certificate and then its issuers', as PEM");
  AddFileOption(serve, "--tls-key", options.tls_key, "The certificate's private key, as PEM");
  serve.add_flag("--allow-unauthenticated", arguments.allow_remote,
                 "Listen beyond loopback although the database has no tokens");
  serve.add_flag("--allow-cleartext-tokens", options.allow_cleartext_tokens,
                 "Take tokens beyond loopback without TLS");
}

using Action = ExitCode (*)(const Arguments&);
using Actions = std::map<const CLI::App*, Action>;

void AddAdminCommands(CLI::App& app, Arguments& arguments, Actions& actions) {
  const auto add = [&](CLI::App& parent, const char* name, const char* help,
                       Action action) -> CLI::App& {
    CLI::App& command = *parent.add_subcommand(name, help);
    AddDatabaseOption(command, arguments);
    AddRemoteOptions(command, arguments);
    // Here an unset shell variable must not come to mean the default database.
    command.get_option("--server")->check([](const std::string& address) {
      return address.empty() ? "the address is empty" : "";
    });
    actions[&command] = action;
    return command;
  };

  CLI::App& token = *app.add_subcommand("token", "Create, list or revoke tokens");
  token.require_subcommand(1);
  CLI::App& create = add(token, "create", "Print a new token", CreateToken);
  create.add_option("OWNER", arguments.owner, "The name on its submissions")->required();
  create
      .add_option("--roles", arguments.roles,
                  "submit, read or admin, with commas between them; submit by default")
      ->type_name("NAMES")
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::App& list = add(token, "list", "List the tokens, without their secrets", ListTokens);
  CLI::App& revoke = add(token, "revoke", "End a token at once", RevokeToken);
  revoke.add_option("ID", arguments.token_id, "The token's number in the list")->required();

  AddFileOption(add(app, "backup", "Copy the database, even while a server runs", Backup), "FILE",
                arguments.output, "A new file")
      ->required();

  CLI::App& prune = add(app, "prune", "Delete the passed trials of old grades", Prune);
  prune.add_option("--older-than", arguments.older_than, "A number and s, min, h, d or w: 30d")
      ->type_name("AGE")
      ->required();
  prune.add_flag("--dry-run", arguments.dry_run, "Only count them");
  for (CLI::App* command : {&create, &list, &revoke, &prune}) AddJsonOption(*command, arguments);

  CLI::App& exporter = add(app, "export", "Print all grades as JSON Lines or CSV", Export);
  exporter
      .add_option("--format", arguments.format, "jsonl by default, or csv if --output ends in .csv")
      ->check(CLI::IsMember({"jsonl", "csv"}));
  exporter.add_flag("--trials", arguments.export_trials, "One row for each trial");
  exporter.add_flag("--sources", arguments.export_sources, "Add the sources")->excludes("--trials");
  AddFileOption(exporter, "--output", arguments.output, "A new file, in place of standard output");
}

void AddGradingOptions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--baseline", arguments.baseline,
                  std::string("What the speedup is over: ") + kBaselineNames)
      ->type_name("NAME");
  command.add_flag("--thorough", arguments.thorough, "Check every element of every trial");
  command.add_flag("--fresh", arguments.fresh, "Grade again what has been graded before");
  command.add_option("--priority", arguments.priority, "In the server's queue; normal by default")
      ->check(CLI::IsMember({"low", "normal", "high"}));
}

void AddRewardOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command.add_option("GRADE", arguments.grades, "One group's grades; with none, list the rewards");
  command.add_option("--reward", arguments.reward, "NAME or NAME@VERSION")->type_name("NAME");
  command.add_flag("--allow-emulator", arguments.allow_emulator,
                   "Give the emulator's grades the reward correctness");
}

void AddEvalOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command
      .add_option("FILE", arguments.file,
                  "JSON Lines with task, completion and perhaps model, or - for standard input")
      ->required();
  AddRouteOption(command, arguments);
  AddGradingOptions(command, arguments);
  for (CLI::Option* list :
       {command.add_option("--k", arguments.ks, "For pass@k; 1,5,10 by default")
            ->check(CLI::Range(1, 1'000'000)),
        command.add_option("--p", arguments.ps, "Speedups for fast_p; 1,2 by default")
            ->check(CLI::Range(0.0, 1e6))}) {
    list->type_name("NUMBERS")->delimiter(',')->allow_extra_args(false);
  }
}

int Main(int argc, char** argv) {
  CLI::App app("Grades GPU kernels: do they compile, are they right, and how fast are they?",
               "kernelgate");
  app.set_version_flag("--version", "kernelgate " KERNELGATE_VERSION);
  app.footer("Exit codes: 0 passed, 1 a gate failed, 2 wrong usage, 3 not graded.");
  app.require_subcommand(0, 1);
  Arguments arguments;
  Actions actions;
  const auto add = [&](const char* name, const char* help, auto action,
                       auto add_options) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    add_options(command, arguments);
    actions[&command] = action;
    return command;
  };

  CLI::App& grade = add("grade", "Grade one CUDA or HIP file", Grade, AddSourceOptions);
  CLI::App& submit =
      add("submit", "Queue files on a server, and print their numbers", Submit, AddClientOptions);
  submit.get_option("--server")->required();
  submit.add_option("TASK", arguments.task, "A task's name")->required();
  submit.add_option("FILE", arguments.files, "The sources, or - for standard input")->required();
  AddRouteOption(submit, arguments);
  for (CLI::App* command : {&grade, &submit}) {
    AddGradingOptions(*command, arguments);
    command->add_flag("--completion", arguments.completion,
                      "The file is a model's reply, from which the code is taken");
    command->add_option("--reward", arguments.reward, "Also measure what this reward needs")
        ->type_name("NAME");
    command
        ->add_option("--request-id", arguments.request_id,
                     "Makes the command safe to repeat: it then gets the first one's submission")
        ->type_name("TEXT");
  }
  CLI::App& wait =
      add("wait", "Print a submission's grade once it has one", Wait, AddClientOptions);
  wait.add_option("GRADE", arguments.grade, "A submission's number")->required();
  for (CLI::App* command : {&grade, &wait}) {
    command->add_flag("--feedback", arguments.feedback,
                      "Print only the text for a model's next turn");
  }
  CLI::App& cancel = add("cancel", "Withdraw what was submitted", Cancel, AddClientOptions);
  cancel.get_option("--server")->required();
  cancel.add_option("GRADE", arguments.grades, "Submissions' numbers")->required();
  add("reward", "Print the rewards of a group of grades", Reward, AddRewardOptions);
  add("eval", "Grade models' completions, and compare the models", Eval, AddEvalOptions);

  add("compile", "Run gate 1 alone, for any GPU", Compile, AddSourceOptions)
      .add_option("--target", arguments.target,
                  "sm_80 to sm_120, gfx90a or gfx942; the device's by default")
      ->type_name("NAME");

  add("tasks", "List the tasks", Tasks, AddClientOptions);
  add("prompt", "Print a task's prompt", Prompt, AddClientOptions)
      .add_option("TASK", arguments.task, "A task's name")
      ->required();
  add("show", "Print a stored grade with its trials", Show, AddClientOptions)
      .add_option("GRADE", arguments.grade, "A grade's number")
      ->required();

  CLI::App& replay = add("replay", "Run one stored trial again", Replay, AddClientOptions);
  replay.add_option("GRADE", arguments.grade, "A grade's number")->required();
  replay.add_option("--trial", arguments.trial, "The trial's number; the last one by default");
  replay.add_option("--seed", arguments.seed, "The trial's seed")->excludes("--trial");

  CLI::App& serve = add("serve", "Run the gRPC service", Serve, AddLocalOptions);
  std::string listen = kDefaultAddress;
  serve.add_option("--listen", listen, "HOST:PORT or unix:PATH")
      ->type_name("ADDRESS")
      ->capture_default_str();
  serve.add_option("--max-queue", arguments.local.max_queue, "The most submissions that may wait")
      ->check(CLI::Range(1, 10'000'000))
      ->capture_default_str();
  serve
      .add_option("--drain-seconds", arguments.local.drain_seconds,
                  "How long it goes on grading after SIGTERM")
      ->check(CLI::Range(0, 86'400))
      ->capture_default_str();
  AddAccessOptions(serve, arguments);

  CLI::App& audit = add("audit", "Prove that honest kernels pass a task and wrong ones fail", Audit,
                        AddSuiteOptions);
  audit.add_option("--seed", arguments.seed, "Repeats an audit; a new one by default");
  audit
      .add_option("--seeds", arguments.seeds,
                  "Trials of the naive and PyTorch versions for each case")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  audit.add_option("--only", arguments.parts, "The parts to run, with commas between them")
      ->check(CLI::IsMember({"naive", "pytorch", "variants", "mutants"}))
      ->delimiter(',')
      ->allow_extra_args(false);

  CLI::App& baseline =
      add("baseline", "Measure the baselines that are not stored yet", Baseline, AddSuiteOptions);
  baseline
      .add_option(
          "--baseline", arguments.baselines,
          std::string(kBaselineNames) + ", with commas between them; the first two by default")
      ->type_name("NAMES")
      ->delimiter(',')
      ->allow_extra_args(false);
  baseline.add_flag("--fresh", arguments.fresh, "Measure stored ones again too");

  add("doctor", "Check that this machine can grade", Doctor, AddLocalOptions);
  AddAdminCommands(app, arguments, actions);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kWrongUsage;
  }
  if (serve.parsed()) arguments.local.listen = listen;
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  return actions.at(command)(arguments);
}

}  // namespace
}  // namespace kernelgate::cli

int main(int argc, char** argv) {
  try {
    return kernelgate::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernelgate: %s\n", error.what());
    return kernelgate::cli::kNotGraded;
  }
}
