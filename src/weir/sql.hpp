#pragma once

// Weir's SQL, for C++ programs: see docs/sql-client.md.

#include <weir/sql/table_environment.hpp>
