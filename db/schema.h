// The schema, as numbered steps.

#ifndef KERNELGATE_DB_SCHEMA_H_
#define KERNELGATE_DB_SCHEMA_H_

#include <vector>

#include "absl/status/status.h"
#include "db/sqlite/connection.h"

namespace kernelgate::db {

struct Migration {
  const char* sql;
  // Runs after `sql` and in the same transaction, to do what SQL cannot.
  absl::Status (*convert)(Connection&) = nullptr;
};

// Migration n is element n - 1. Released ones never change; a new schema is a new element.
std::vector<Migration> Migrations();

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_SCHEMA_H_
