// The command line's grammar.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "clients/cli/commands.h"
#include "clients/cli/options.h"

namespace kernelgate::cli {
namespace {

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
  CLI::App& withdraw =
      add(app, "withdraw", "Take an entry off the leaderboard, for good", Withdraw);
  withdraw.add_option("GRADE", arguments.grade, "The entry's grade")->required();
  withdraw.add_option("--reason", arguments.reason, "Its owner sees it");
  for (CLI::App* command : {&create, &list, &revoke, &prune, &withdraw})
    AddJsonOption(*command, arguments);

  CLI::App& exporter = add(app, "export", "Print all grades as JSON Lines or CSV", Export);
  exporter
      .add_option("--format", arguments.format, "jsonl by default, or csv if --output ends in .csv")
      ->check(CLI::IsMember({"jsonl", "csv"}));
  exporter.add_flag("--trials", arguments.export_trials, "One row for each trial");
  exporter.add_flag("--sources", arguments.export_sources, "Add the sources")->excludes("--trials");
  AddFileOption(exporter, "--output", arguments.output, "A new file, in place of standard output");
}

void AddRewardOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command.add_option("GRADE", arguments.grades, "One group's grades; with none, list the rewards");
  command.add_option("--reward", arguments.reward, "NAME or NAME@VERSION")->type_name("NAME");
  command.add_flag("--allow-emulator", arguments.allow_emulator,
                   "Give the emulator's grades the reward correctness");
  command.add_flag("--skip-unsupported", arguments.skip_unsupported,
                   "Give UNSUPPORTED no reward, in place of a wrong kernel's");
}

void AddEvalOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command
      .add_option("FILE", arguments.file,
                  "JSON Lines with task, completion and perhaps model, or - for standard input")
      ->required();
  AddRouteOption(command, arguments);
  AddGradingOptions(command, arguments);
  AddLabelOptions(command, arguments);
  for (CLI::Option* list :
       {command.add_option("--k", arguments.ks, "For pass@k; 1,5,10 by default")
            ->check(CLI::Range(1, 1'000'000)),
        command.add_option("--p", arguments.ps, "Speedups for fast_p; 1,2 by default")
            ->check(CLI::Range(0.0, 1e6))}) {
    list->type_name("NUMBERS")->delimiter(',')->allow_extra_args(false);
  }
}

void AddCheckOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  AddFileOption(command, "--list", arguments.list, "Names the kernels and their tasks")
      ->capture_default_str();
  command
      .add_option("--base", arguments.base,
                  "Grade only what has changed since HEAD left it, and compare times")
      ->type_name("REF");
  AddThresholdOption(command, arguments);
  AddFileOption(command, "--junit", arguments.junit, "Write JUnit XML");
  AddFileOption(command, "--summary", arguments.summary, "Write Markdown");
  command.add_flag("--annotations", arguments.annotations, "Print GitHub's annotations")
      ->excludes("--json");
  AddRouteOption(command, arguments);
  command.get_option("--route")->description("nvrtc, nvcc, hiprtc, or by default strict");
  AddGradingOptions(command, arguments);
  AddLabelOptions(command, arguments);
}

void AddLeaderboardOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  CLI::Option* task =
      command.add_option("TASK", arguments.task, "A task's name; the standings by default");
  CLI::Option* history = command
                             .add_option("--history", arguments.history,
                                         "This owner's entries with --model, newest first")
                             ->type_name("OWNER");
  CLI::Option* runs = command.add_flag("--runs", arguments.runs, "List the runs");
  CLI::Option* progress =
      command.add_option("--progress", arguments.progress, "A run's number in that list")
          ->excludes(runs);
  for (CLI::Option* of_board :
       {command.add_option("--gpu", arguments.gpu, "By default the model with the most entries")
            ->type_name("MODEL"),
        command.add_option("--protocol", arguments.protocol, "The newest by default"),
        command.add_option("--task-version", arguments.task_version, "The server's by default")
            ->needs(task)}) {
    of_board->excludes(history, runs, progress);
  }
  for (CLI::Option* filter :
       {task, history,
        command.add_option("--run", arguments.run, "Only this run's entries")->type_name("NAME"),
        command.add_option("--model", arguments.model, "Only this model's")->type_name("NAME"),
        command.add_option("--since", arguments.since, "2026-03-01 in UTC, or RFC 3339")
            ->type_name("TIME"),
        command.add_option("--until", arguments.until, "Only those before it")
            ->type_name("TIME")}) {
    filter->excludes(runs, progress);
  }
  command.add_option("--rows", arguments.page_size, "On a page; 50 by default")
      ->check(CLI::Range(1, 1000));
  command.add_option("--page", arguments.page, "As the page before says")->type_name("TOKEN");
}

void AddServeOptions(CLI::App& command, Arguments& arguments) {
  ServerOptions& options = arguments.local;
  command.add_option("--web", options.web, "HOST:PORT for the pages and the metrics")
      ->type_name("ADDRESS");
  command.add_flag("!--no-confirmations", options.confirm_entries,
                   "Spend no GPU time on the leaderboard, whose new leaders then wait");
  AddDaemonOptions(command, arguments);
  command.get_option("--nats")->excludes("--device");
  command
      .add_option("--gpu", options.default_gpu,
                  "The model for requests that name none; the first worker's by default")
      ->type_name("MODEL")
      ->needs("--nats");
  command
      .add_option("--lease-seconds", options.lease_seconds,
                  "A worker that is silent for this long is dead")
      ->check(CLI::Range(3, 3600))
      ->capture_default_str()
      ->needs("--nats");
}

void AddWorkerOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  command.remove_option(command.get_option("--db"));
  AddDaemonOptions(command, arguments);
  command.get_option("--nats")->required();
  command.add_option("--name", arguments.name, "The host's by default")->type_name("NAME");
  command
      .add_option("--slots", arguments.slots,
                  "Jobs at once; one for each core and two for each card by default")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--baselines", arguments.local.baseline_folder,
                  "Where it keeps its cards' baselines")
      ->type_name("DIR")
      ->default_str(DefaultDatabase().parent_path() / "baselines");
}

void AddBenchOptions(CLI::App& command, Arguments& arguments) {
  AddClientOptions(command, arguments);
  command.remove_option(command.get_option("--tasks"));
  command.get_option("--db")->default_str("a temporary one");
  command.add_option("--only", arguments.parts, "The parts to run, with commas between them")
      ->check(CLI::IsMember({"floor", "latency", "failures", "throughput", "naive", "gemm"}))
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--repeats", arguments.repeats,
                  "Grades for repeatability; the other counts follow")
      ->check(CLI::Range(2, 120))
      ->capture_default_str();
  command.add_option("--baseline", arguments.baseline, "naive by default")->type_name("NAME");
}

int Main(int argc, char** argv) {
  CLI::App app("Grades GPU kernels: do they compile, are they right, and how fast are they?",
               "kernelgate");
  app.set_version_flag("--version", "kernelgate " KERNELGATE_VERSION);
  app.footer(
      "Exit codes: 0 passed, 1 a gate failed, 2 wrong usage, 3 not graded, 4 slower than the "
      "base.");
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
  submit.add_option("TASK", arguments.task, "A task's name")->required();
  submit.add_option("FILE", arguments.files, "The sources, or - for standard input")->required();
  AddRouteOption(submit, arguments);
  for (CLI::App* command : {&grade, &submit}) {
    AddGradingOptions(*command, arguments);
    AddLabelOptions(*command, arguments);
    command->add_option("--model", arguments.model, "What wrote the file, for the leaderboard")
        ->type_name("NAME");
    command->add_flag("--completion", arguments.completion,
                      "The file is a model's reply, from which the code is taken");
    command->add_option("--reward", arguments.reward, "Also measure what this reward needs")
        ->type_name("NAME");
    command
        ->add_option("--request-id", arguments.request_id,
                     "Makes the command safe to repeat: it then gets the first one's submission")
        ->type_name("TEXT");
  }
  CLI::Option* against =
      AddFileOption(grade, "--against", arguments.against, "An earlier version to time it against");
  AddThresholdOption(grade, arguments)->needs(against);
  add("check", "Grade a repository's kernels, or those that a change touches", Check,
      AddCheckOptions);
  add("leaderboard", "Print the standings, a task's board, a history or a run", Leaderboard,
      AddLeaderboardOptions);

  CLI::App& wait =
      add("wait", "Print a submission's grade once it has one", Wait, AddClientOptions);
  wait.add_option("GRADE", arguments.grade, "A submission's number")->required();
  for (CLI::App* command : {&grade, &wait}) {
    command->add_flag("--feedback", arguments.feedback,
                      "Print only the text for a model's next turn");
  }
  CLI::App& cancel = add("cancel", "Withdraw what was submitted", Cancel, AddClientOptions);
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
  AddServeOptions(serve, arguments);
  AddAccessOptions(serve, arguments);
  add("worker", "Grade for a server, through its broker", Work, AddWorkerOptions);
  const CLI::App& status =
      add("status", "Print a server's queue and workers", ShowStatus, AddClientOptions);
  add("bench", "Measure how fast and how repeatable grading is", Bench, AddBenchOptions);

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
      .add_option("--baseline", arguments.baselines,
                  std::string(kBaselineNames) + ", with commas between them; fastest by default")
      ->type_name("NAMES")
      ->delimiter(',')
      ->allow_extra_args(false);
  baseline.add_flag("--fresh", arguments.fresh, "Measure stored ones again too");

  add("doctor", "Check that this machine can grade", Doctor, AddLocalOptions);
  AddAdminCommands(app, arguments, actions);

  const CLI::App* command = &app;
  try {
    app.parse(argc, argv);
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    ChooseServer(*command, submit.parsed() || cancel.parsed() || status.parsed(), arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kWrongUsage;
  }
  if (serve.parsed()) arguments.local.listen = listen;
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
