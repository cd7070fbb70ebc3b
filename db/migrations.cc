#include "db/migrations.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "db/private_files.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kApplicationId = 0x4b475445;  // "KGTE"

constexpr char kMigration1[] = R"sql(
CREATE TABLE submissions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  created_at TEXT NOT NULL,       -- RFC 3339, UTC
  task TEXT NOT NULL,
  file_name TEXT NOT NULL,
  source BLOB NOT NULL,           -- as it was sent
  source_sha256 TEXT NOT NULL,
  error TEXT                      -- why there is no grade, if the grader failed
) STRICT;

CREATE TABLE grades (
  submission_id INTEGER PRIMARY KEY REFERENCES submissions (id),
  task_version TEXT NOT NULL,
  device TEXT NOT NULL,
  driver TEXT NOT NULL,
  compile_route TEXT NOT NULL,
  protocol_version INTEGER NOT NULL,
  verdict TEXT NOT NULL,
  time_us REAL,
  speedup REAL,
  grade BLOB NOT NULL             -- kernelgate.v1.Grade, without its trials
) STRICT;

CREATE TABLE trials (
  submission_id INTEGER NOT NULL REFERENCES grades (submission_id),
  number INTEGER NOT NULL,
  gate INTEGER NOT NULL,
  problem TEXT NOT NULL,
  seed INTEGER NOT NULL,
  verdict TEXT NOT NULL,
  time_us REAL,
  max_error REAL NOT NULL,
  trial BLOB NOT NULL,            -- kernelgate.v1.Trial
  PRIMARY KEY (submission_id, number)
) STRICT, WITHOUT ROWID;
)sql";

constexpr char kMigration2[] = R"sql(
CREATE TABLE baselines (
  key_sha256 TEXT PRIMARY KEY,    -- of kernelgate.v1.Baseline.Key
  task TEXT NOT NULL,
  task_version TEXT NOT NULL,
  name TEXT NOT NULL,
  library TEXT NOT NULL,
  device TEXT NOT NULL,
  baseline BLOB NOT NULL          -- kernelgate.v1.Baseline
) STRICT;

ALTER TABLE grades ADD COLUMN baseline TEXT;  -- what the speedup is over
UPDATE grades SET baseline = 'naive' WHERE speedup IS NOT NULL;
)sql";

constexpr char kMigration3[] = R"sql(
ALTER TABLE submissions ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN request_id TEXT;
CREATE UNIQUE INDEX submissions_by_request ON submissions (owner, request_id)
  WHERE request_id IS NOT NULL;
ALTER TABLE submissions ADD COLUMN asked_baseline TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN asked_route TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN asked_thorough INTEGER NOT NULL DEFAULT 0;
ALTER TABLE submissions ADD COLUMN error_code INTEGER;  -- gRPC's, for `error`

CREATE TABLE pending (
  submission_id INTEGER PRIMARY KEY REFERENCES submissions (id),
  server INTEGER NOT NULL,        -- the process that is to grade it; see db/presence.h
  device TEXT NOT NULL,           -- what an heir must have; empty if there may be no heir
  attempts INTEGER NOT NULL DEFAULT 0  -- that were cut short
) STRICT;
CREATE INDEX pending_by_server ON pending (server);

ALTER TABLE grades ADD COLUMN code_sha256 TEXT;
ALTER TABLE grades ADD COLUMN environment_sha256 TEXT;  -- of kernelgate.v1.Environment
ALTER TABLE grades ADD COLUMN pruned_trials INTEGER NOT NULL DEFAULT 0;
CREATE INDEX grades_by_code ON grades (code_sha256) WHERE time_us IS NOT NULL;

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  secret_sha256 TEXT NOT NULL UNIQUE,
  owner TEXT NOT NULL,
  roles TEXT NOT NULL,            -- with commas between them
  created_at TEXT NOT NULL,
  revoked_at TEXT
) STRICT;
)sql";

constexpr char kMigration4[] = R"sql(
ALTER TABLE submissions ADD COLUMN asked_others TEXT NOT NULL DEFAULT '';  -- further baselines
ALTER TABLE submissions ADD COLUMN flaw TEXT NOT NULL DEFAULT '';  -- why a completion has no code
ALTER TABLE submissions ADD COLUMN digest TEXT;  -- of all that was asked, but the request id
CREATE INDEX submissions_by_digest ON submissions (owner, digest) WHERE digest IS NOT NULL;
ALTER TABLE grades ADD COLUMN rig_sha256 TEXT;   -- of the model of device and the toolchain

-- The ids of requests that got an earlier one's submission.
CREATE TABLE aliases (
  owner TEXT NOT NULL,
  request_id TEXT NOT NULL,
  submission_id INTEGER NOT NULL REFERENCES submissions (id),
  PRIMARY KEY (owner, request_id)
) STRICT, WITHOUT ROWID;

ALTER TABLE pending ADD COLUMN queue TEXT NOT NULL DEFAULT '';       -- the submission's owner
ALTER TABLE pending ADD COLUMN priority INTEGER NOT NULL DEFAULT 2;  -- kernelgate.v1.Priority
UPDATE pending SET queue = (SELECT owner FROM submissions WHERE id = submission_id);
DROP INDEX pending_by_server;
CREATE INDEX pending_in_order ON pending (server, queue, priority DESC);

-- The requests that want a pending submission whether or not a call waits for it.
CREATE TABLE claims (
  submission_id INTEGER NOT NULL REFERENCES pending (submission_id) ON DELETE CASCADE,
  expires_us INTEGER NOT NULL     -- since 1970
) STRICT;
CREATE INDEX claims_by_submission ON claims (submission_id);
CREATE INDEX claims_by_expiry ON claims (expires_us);
INSERT INTO claims SELECT submission_id, 0x7fffffffffffffff FROM pending;
)sql";

constexpr char kMigration5[] = R"sql(
ALTER TABLE submissions ADD COLUMN run TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN asked_gpu TEXT NOT NULL DEFAULT '';
ALTER TABLE submissions ADD COLUMN asked_base BLOB NOT NULL DEFAULT x'';  -- kernelgate.v1.Base
ALTER TABLE submissions ADD COLUMN confirms INTEGER NOT NULL DEFAULT 0;   -- an entry, or 0

ALTER TABLE pending ADD COLUMN lane TEXT NOT NULL DEFAULT '';      -- the submission's asked_gpu
ALTER TABLE pending ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0;  -- of workers that had it
CREATE INDEX pending_by_lane ON pending (server, lane, queue, priority DESC);

CREATE TABLE entrants (
  id INTEGER PRIMARY KEY,
  owner TEXT NOT NULL,
  model TEXT NOT NULL,
  UNIQUE (owner, model)
) STRICT;

CREATE TABLE boards (
  id INTEGER PRIMARY KEY,
  gpu TEXT NOT NULL,
  protocol_version INTEGER NOT NULL,
  task TEXT NOT NULL,
  task_version TEXT NOT NULL,
  entries INTEGER NOT NULL,
  UNIQUE (gpu, protocol_version, task, task_version)
) STRICT;

CREATE TABLE marks (
  board INTEGER NOT NULL REFERENCES boards (id),
  name TEXT NOT NULL,
  time_ns INTEGER NOT NULL,
  PRIMARY KEY (board, name)
) STRICT, WITHOUT ROWID;

-- db/entries.h explains these two.
CREATE TABLE entries (
  id INTEGER PRIMARY KEY REFERENCES grades (submission_id),
  board INTEGER NOT NULL REFERENCES boards (id),
  entrant INTEGER NOT NULL REFERENCES entrants (id),
  task TEXT NOT NULL,
  run TEXT NOT NULL,
  stretch INTEGER NOT NULL,
  created_us INTEGER NOT NULL,
  kin TEXT,                       -- equal for one owner's same machine code on one board
  time_ns INTEGER NOT NULL,
  low_ns INTEGER NOT NULL,
  high_ns INTEGER NOT NULL,
  state INTEGER NOT NULL,         -- kernelgate.v1.Entry.State
  confirmation INTEGER NOT NULL DEFAULT 0,
  tries INTEGER NOT NULL DEFAULT 0,     -- at a confirmation
  retry_us INTEGER NOT NULL DEFAULT 0,  -- the earliest for the next
  reason TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX entries_by_kin ON entries (kin);
CREATE INDEX entries_by_stretch ON entries (stretch, time_ns, created_us) WHERE state <= 2;
CREATE INDEX entries_listed ON entries (board, low_ns) WHERE state = 1;
CREATE INDEX entries_confirmed ON entries (board, entrant, time_ns, high_ns) WHERE state = 2;
CREATE INDEX entries_awaiting ON entries (board, time_ns) WHERE state = 3;
CREATE INDEX entries_by_time ON entries (entrant, created_us);
CREATE INDEX entries_by_run ON entries (entrant, run, created_us);
CREATE INDEX entries_by_task ON entries (entrant, task, created_us, run);

CREATE TABLE stretches (
  board INTEGER NOT NULL,
  entrant INTEGER NOT NULL,
  run TEXT NOT NULL,
  id INTEGER NOT NULL,            -- its first entry's
  size INTEGER NOT NULL,
  first_us INTEGER NOT NULL,
  last_us INTEGER NOT NULL,
  best INTEGER,                   -- its fastest entry that shows, whose times follow
  time_ns INTEGER,
  low_ns INTEGER,
  high_ns INTEGER,
  PRIMARY KEY (board, entrant, run, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  entrant INTEGER NOT NULL REFERENCES entrants (id),
  name TEXT NOT NULL,
  gpu TEXT NOT NULL,
  protocol_version INTEGER NOT NULL,
  start_us INTEGER NOT NULL,
  grades INTEGER NOT NULL,
  UNIQUE (entrant, name, gpu, protocol_version)
) STRICT;

CREATE TABLE run_steps (
  run INTEGER NOT NULL REFERENCES runs (id),
  number INTEGER NOT NULL,
  end_us INTEGER NOT NULL,
  grades INTEGER NOT NULL,
  compiled INTEGER NOT NULL,
  passed INTEGER NOT NULL,
  timed INTEGER NOT NULL,
  log_shares INTEGER NOT NULL,    -- the sum of the floor shares' logarithms, in millionths
  PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;
)sql";

// SQLite does not wait for a lock when it changes the journal's mode, and two processes may be
// opening a new database at once.
absl::Status UseWriteAheadLog(Connection& connection) {
  absl::Status status = connection.RunScript("PRAGMA journal_mode = WAL");
  for (int retry = 0; retry < 100 && absl::IsUnavailable(status); ++retry) {
    absl::SleepFor(absl::Milliseconds(20));
    status = connection.RunScript("PRAGMA journal_mode = WAL");
  }
  return status;
}

absl::Status NewerSchema(size_t version, size_t known) {
  return absl::FailedPreconditionError(
      absl::StrCat("the database has schema ", version,
                   ", from a newer kernelgate; this one reads up to ", known));
}

}  // namespace

std::vector<std::string> Migrations() {
  return {kMigration1, kMigration2, kMigration3, kMigration4, kMigration5};
}

absl::Status Migrate(Connection& connection, const std::vector<std::string>& migrations) {
  return connection.Transact([&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const int64_t owner, connection.QueryInteger("PRAGMA application_id"));
    KG_ASSIGN_OR_RETURN(const size_t version, connection.QueryInteger("PRAGMA user_version"));
    KG_ASSIGN_OR_RETURN(const int64_t objects,
                        connection.QueryInteger("SELECT count(*) FROM sqlite_schema"));
    if (owner != kApplicationId && (owner != 0 || version != 0 || objects != 0)) {
      return absl::FailedPreconditionError("the database belongs to another program");
    }
    if (version > migrations.size()) return NewerSchema(version, migrations.size());
    for (size_t done = version; done < migrations.size(); ++done) {
      KG_RETURN_IF_ERROR(
          connection.RunScript(absl::StrCat(migrations[done], "; PRAGMA user_version = ", done + 1,
                                            "; PRAGMA application_id = ", kApplicationId)));
    }
    return absl::OkStatus();
  });
}

absl::Status CheckSchema(Connection& connection) {
  static const size_t kKnown = Migrations().size();
  KG_ASSIGN_OR_RETURN(const size_t version, connection.QueryInteger("PRAGMA user_version"));
  return version > kKnown ? NewerSchema(version, kKnown) : absl::OkStatus();
}

absl::StatusOr<Connection> OpenMigrated(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(path));
  const absl::Status migrated = Migrate(connection, Migrations());
  if (absl::IsFailedPrecondition(migrated)) {
    return absl::FailedPreconditionError(absl::StrCat(path.string(), ": ", migrated.message()));
  }
  KG_RETURN_IF_ERROR(migrated);
  // Not before, since a mistyped path must leave another program's file as it is.
  KG_RETURN_IF_ERROR(MakeFilesPrivate(connection.RealPath()));
  KG_RETURN_IF_ERROR(UseWriteAheadLog(connection));
  KG_RETURN_IF_ERROR(connection.RunScript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"));
  return connection;
}

}  // namespace kernelgate::db
