#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include <weir/connectors/formats/notation.hpp>
#include <weir/connectors/formats/scalar_text.hpp>

namespace weir {

/// What is written for a map's NULL key.
enum class NullKeyMode : std::uint8_t { fail, drop, literal };

struct JsonOptions {
  std::string format_name;
  bool ignores_parse_errors = false;
  bool fails_on_missing_field = false;
  bool fails_on_unknown_field = false;
  Notation notation;
  /// Shared by a table's readers, so that they warn once of records that hold none of its columns.
  std::shared_ptr<std::atomic<bool>> has_warned = std::make_shared<std::atomic<bool>>(false);

  /// Whether each record is a Debezium change event, and whether that lies under "payload".
  bool is_debezium = false;
  bool has_schema_envelope = false;

  ScalarStyle style;
  bool omits_null_fields = false;
  NullKeyMode null_key_mode = NullKeyMode::fail;
  std::string null_key_literal;
};

}  // namespace weir
