// The commands that read the leaderboard, and the one that takes an entry off it.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/report.h"
#include "kernelgate/v1/leaderboard.grpc.pb.h"
#include "proto/wording.h"

namespace kernelgate::cli {
namespace {

using BoardStub = v1::LeaderboardService::Stub;
using Lines = std::vector<std::vector<std::string>>;

std::string Label(const std::string& text) { return text.empty() ? "-" : Printable(text); }

std::string MoreAfter(const std::string& token) {
  return token.empty() ? "" : absl::StrCat("\nThere is more: add --page ", Printable(token), "\n");
}

std::string TableOrNone(const Lines& table, absl::string_view alignment) {
  return table.size() > 1 ? Tabulate(table, alignment) : "  No entries.\n";
}

std::string ArenaLine(const std::string& title, const v1::Arena& arena, const Style& style) {
  return absl::StrCat(style.Paint(Tone::kBold, Printable(title)),
                      arena.gpu().empty() ? "" : " · " + DescribeArena(arena), "\n\n");
}

std::string Format(const v1::Standings& standings, const Style& style) {
  Lines table = {Heading({"rank", "owner", "model", "score", "tasks", "firsts"}, style)};
  for (const v1::Standings::Row& row : standings.rows()) {
    table.push_back({absl::StrCat(row.rank()), Label(row.entrant().owner()),
                     Label(row.entrant().model()), absl::StrFormat("%.1f", row.score()),
                     absl::StrCat(row.solved(), " of ", standings.tasks_size()),
                     absl::StrCat(row.first_places())});
  }
  return ArenaLine("all tasks", standings.arena(), style) + TableOrNone(table, "rllrrr") +
         MoreAfter(standings.next_page_token());
}

std::string Format(const v1::Board& board, const Style& style) {
  Lines table = {Heading({"rank", "owner", "model", "time", "95%", "run", "grade", ""}, style)};
  for (const v1::Entry& entry : board.entries()) {
    table.push_back({absl::StrCat(entry.rank()), Label(entry.entrant().owner()),
                     Label(entry.entrant().model()), FormatMicroseconds(entry.time().median_us()),
                     DescribeSpread(entry.time()), Label(entry.run()),
                     absl::StrCat(entry.grade_id()),
                     entry.state() == v1::Entry::STATE_CONFIRMED ? "confirmed" : ""});
  }
  std::string remarks;
  for (const v1::Board::Mark& mark : board.marks()) {
    absl::StrAppend(&remarks, remarks.empty() ? "\n  " : " · ", Printable(mark.name()), " ",
                    FormatMicroseconds(mark.time_us()));
  }
  if (board.awaiting_confirmation() > 0) {
    absl::StrAppend(
        &remarks, "\n  Awaiting confirmation by a running server: ", board.awaiting_confirmation());
  }
  return ArenaLine(board.task(), board.arena(), style) + TableOrNone(table, "rllrrlrl") +
         (remarks.empty() ? "" : remarks + "\n") + MoreAfter(board.next_page_token());
}

std::string Format(const v1::History& history, const Style& style) {
  Lines table = {Heading({"grade", "sent (UTC)", "task", "time", "run", "GPU", "state"}, style)};
  for (const v1::Entry& entry : history.entries()) {
    table.push_back({absl::StrCat(entry.grade_id()), DescribeInstant(entry.create_time()),
                     Label(entry.task()), FormatMicroseconds(entry.time().median_us()),
                     Label(entry.run()), DescribeArena(entry.arena()),
                     DescribeState(entry.state()) +
                         (entry.reason().empty() ? "" : ": " + Printable(entry.reason()))});
  }
  return TableOrNone(table, "rllrlll") + MoreAfter(history.next_page_token());
}

std::string Format(const v1::ListRunsResponse& list, const Style& style) {
  Lines table = {Heading({"number", "run", "owner", "model", "device", "grades", "passed"}, style)};
  for (const v1::Run& run : list.runs()) {
    table.push_back({absl::StrCat(run.id()), Label(run.name()), Label(run.entrant().owner()),
                     Label(run.entrant().model()), DescribeArena(run.arena()),
                     WithCommas(run.total().grades()),
                     DescribeShare(run.total().passed(), run.total().grades())});
  }
  return TableOrNone(table, "rllllrr") + MoreAfter(list.next_page_token());
}

std::string Format(const v1::Run& run, const Style& style) {
  Lines table = {Heading({"until (UTC)", "grades", "compiled", "passed", "floor share"}, style)};
  for (const v1::Run::Step& step : run.steps()) {
    table.push_back({DescribeInstant(step.end_time()), WithCommas(step.grades()),
                     DescribeShare(step.compiled(), step.grades()),
                     DescribeShare(step.passed(), step.grades()),
                     step.has_floor_share() ? DescribeShare(step.floor_share()) : "-"});
  }
  return ArenaLine(run.name(), run.arena(), style) + Tabulate(table, "lrrrr");
}

std::string Format(const v1::Entry& entry, const Style& /*style*/) {
  return absl::StrCat("grade ", entry.grade_id(), " is ", DescribeState(entry.state()), "\n");
}

template <typename Request, typename Reply>
ExitCode AskBoard(const Arguments& arguments,
                  grpc::Status (BoardStub::*method)(grpc::ClientContext*, const Request&, Reply*),
                  const Request& request) {
  absl::StatusOr<Link> link = Link::Open(arguments);
  if (!link.ok()) return Fail(link.status());
  Reply reply;
  const absl::Status status =
      link->CallOnChannel([&](const auto& channel, grpc::ClientContext* context) {
        BoardStub stub(channel);
        return (stub.*method)(context, request, &reply);
      });
  return status.ok() ? Print(arguments, reply, Format(reply, Style::For(stdout))) : Fail(status);
}

}  // namespace

ExitCode Leaderboard(const Arguments& arguments) {
  v1::GetBoardRequest board;
  board.set_task(Printable(arguments.task));
  board.set_task_version(Printable(arguments.task_version));
  board.mutable_arena()->set_gpu(Printable(arguments.gpu));
  board.mutable_arena()->set_protocol_version(arguments.protocol);
  board.mutable_page()->set_size(arguments.page_size);
  board.mutable_page()->set_token(Printable(arguments.page));
  v1::EntryFilter& filter = *board.mutable_filter();
  if (arguments.run) filter.set_run(Printable(*arguments.run));
  if (arguments.model) filter.set_model(Printable(*arguments.model));
  const absl::Status period = SetPeriod(arguments.since, arguments.until, filter);
  if (!period.ok()) return Fail(period);

  if (arguments.progress) {
    v1::GetRunRequest request;
    request.set_id(*arguments.progress);
    return AskBoard(arguments, &BoardStub::GetRun, request);
  }
  if (arguments.runs) {
    v1::ListRunsRequest request;
    *request.mutable_page() = board.page();
    return AskBoard(arguments, &BoardStub::ListRuns, request);
  }
  if (arguments.history) {
    v1::GetHistoryRequest request;
    request.mutable_entrant()->set_owner(Printable(*arguments.history));
    request.mutable_entrant()->set_model(filter.model());
    request.set_task(board.task());
    *request.mutable_filter() = filter;
    *request.mutable_page() = board.page();
    return AskBoard(arguments, &BoardStub::GetHistory, request);
  }
  if (!board.task().empty()) return AskBoard(arguments, &BoardStub::GetBoard, board);
  v1::GetStandingsRequest request;
  *request.mutable_arena() = board.arena();
  *request.mutable_filter() = filter;
  *request.mutable_page() = board.page();
  return AskBoard(arguments, &BoardStub::GetStandings, request);
}

ExitCode Withdraw(const Arguments& arguments) {
  v1::WithdrawEntryRequest request;
  request.set_grade_id(arguments.grade);
  request.set_reason(Printable(arguments.reason));
  return AskBoard(arguments, &BoardStub::WithdrawEntry, request);
}

}  // namespace kernelgate::cli
