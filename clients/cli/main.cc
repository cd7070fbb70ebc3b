// The command line's grammar.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "clients/cli/commands.h"

namespace kernelgate::cli {
namespace {

void AddLocalOptions(CLI::App& command, Arguments& arguments) {
  static const auto* const kDevices =
      new std::map<std::string, DeviceChoice>{{"auto", DeviceChoice::kAuto},
                                              {"cuda", DeviceChoice::kCuda},
                                              {"hip", DeviceChoice::kHip},
                                              {"emulator", DeviceChoice::kEmulator}};
  command.add_option("--db", arguments.local.database, "The SQLite database")
      ->type_name("FILE")
      ->default_str(arguments.local.database.string())
      ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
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

void AddClientOptions(CLI::App& command, Arguments& arguments) {
  AddLocalOptions(command, arguments);
  command
      .add_option("--server", arguments.server,
                  "A running server; without it a private one is started")
      ->type_name("ADDRESS")
      ->excludes("--db", "--device", "--tasks");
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

int Main(int argc, char** argv) {
  CLI::App app("Grades GPU kernels: do they compile, are they right, and how fast are they?",
               "kernelgate");
  app.set_version_flag("--version", "kernelgate " KERNELGATE_VERSION);
  app.footer("Exit codes: 0 passed, 1 a gate failed, 2 wrong usage, 3 not graded.");
  app.require_subcommand(0, 1);
  Arguments arguments;
  std::map<const CLI::App*, ExitCode (*)(const Arguments&)> actions;
  const auto add = [&](const char* name, const char* help, auto action,
                       auto add_options) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    add_options(command, arguments);
    actions[&command] = action;
    return command;
  };

  const std::string baselines = "naive, pytorch-eager or pytorch-compile";
  CLI::App& grade = add("grade", "Grade one CUDA or HIP file", Grade, AddSourceOptions);
  CLI::App& submit =
      add("submit", "Queue files on a server, and print their numbers", Submit, AddClientOptions);
  submit.get_option("--server")->required();
  submit.add_option("TASK", arguments.task, "A task's name")->required();
  submit.add_option("FILE", arguments.files, "The sources, or - for standard input")->required();
  AddRouteOption(submit, arguments);
  for (CLI::App* command : {&grade, &submit}) {
    command->add_option("--baseline", arguments.baseline, "What the speedup is over: " + baselines)
        ->type_name("NAME");
    command->add_flag("--thorough", arguments.thorough, "Check every element of every trial");
    command
        ->add_option("--request-id", arguments.request_id,
                     "Makes the command safe to repeat: it then gets the first one's submission")
        ->type_name("TEXT");
  }
  add("wait", "Print a submission's grade once it has one", Wait, AddClientOptions)
      .add_option("GRADE", arguments.grade, "A submission's number")
      ->required();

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
  serve.add_flag("--allow-unauthenticated", arguments.allow_remote,
                 "Allow an address beyond loopback");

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
                  baselines + ", with commas between them; the first two by default")
      ->type_name("NAMES")
      ->delimiter(',')
      ->allow_extra_args(false);
  baseline.add_flag("--fresh", arguments.fresh, "Measure stored ones again too");

  add("doctor", "Check that this machine can grade", Doctor, AddLocalOptions);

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
  return actions.at(app.get_subcommands().front())(arguments);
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
