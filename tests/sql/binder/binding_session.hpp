#pragma once

#include <string>
#include <string_view>

#include <weir/core/errors.hpp>
#include <weir/sql/binder/binder.hpp>

namespace weir {

/// A catalog with two tables, against which statements are bound but never run.
struct BindingSession {
  BindingSession() {
    run("CREATE TABLE t (k INT, v STRING, xs ARRAY<INT>, r ROW<a INT, b STRING>, ts TIMESTAMP(3), "
        "WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');"
        "CREATE TABLE u (k INT NOT NULL, w DOUBLE, p STRING) PARTITIONED BY (p) WITH ('connector' = 'blackhole')");
  }

  /// The last statement's result.
  BoundStatement run(std::string_view script) {
    const auto environment = [](const std::string& name) {
      return name == "SECRET" ? std::optional<std::string>("s3cr3t") : std::nullopt;
    };
    BoundStatement last;
    for (const StatementText& statement : split_script(script)) {
      last = bind_statement(statement, {catalog, functions, {}, environment, &user_functions});
    }
    return last;
  }

  PlanPtr plan(std::string_view query) { return std::get<BoundQuery>(run(query)).plan; }

  std::string error(std::string_view script) {
    try {
      run(script);
    } catch (const ConfigError& refusal) {
      return refusal.what();
    }
    return "no error";
  }

  Catalog catalog;
  FunctionRegistry functions;
  UserFunctions user_functions;
};

}  // namespace weir
