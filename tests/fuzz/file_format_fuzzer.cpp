// Reads any bytes as a CSV or a JSON file: whole, and then split, in small batches and resumed after each. The two
// readings must agree. The first byte picks the options.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include <weir/core/log.hpp>

#include "tests/connectors/table_fixture.hpp"

namespace {

using weir::DataType;
using weir::testing::Lines;

weir::CatalogOptions options_for(std::uint8_t bits) {
  const std::string format = (bits & 0xC0) == 0xC0 ? "json" : "csv";
  weir::CatalogOptions options{{"format", format}, {"source.split.min-size", "1"}};
  if ((bits & 1) != 0) options[format + ".ignore-parse-errors"] = "true";
  if ((bits & 2) != 0) options.insert({{format + ".date-order", "DMY"}, {format + ".decimal-separator", ","}});
  if (format == "json") return options;
  if ((bits & 4) != 0) options["csv.escape-character"] = "\\";
  if ((bits & 8) != 0) options["csv.allow-comments"] = "true";
  if ((bits & 16) != 0) options["csv.null-literal"] = "";
  if ((bits & 32) != 0) options["csv.disable-quote-character"] = "true";
  return options;
}

std::optional<Lines> rows_of(std::uint8_t bits, std::string_view text, bool in_pieces) {
  weir::testing::TableFixture table({{"n", DataType::decimal(9, 2)},
                                     {"s", DataType::string()},
                                     {"t", DataType::timestamp(3)},
                                     {"a", DataType::array(DataType::integer())}},
                                    options_for(bits));
  table.parallelism = in_pieces ? 3 : 1;
  table.batch_rows = in_pieces ? 2 : 1024;
  table.reopens = in_pieces;
  try {
    return table.read(text);
  } catch (const weir::DataError&) {
    return std::nullopt;
  }
}

void infer(std::string_view text) {
  weir::testing::TableFixture table({}, {});
  weir::testing::put_file(table.files, "/data", text);
  try {
    table.table = weir::infer_file_table("/data", {}, table.context);
    table.read();
  } catch (const weir::ConfigError&) {
    return;
  } catch (const weir::DataError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  weir::log::set_level(weir::log::Level::off);
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  if (rows_of(data[0], text, false) != rows_of(data[0], text, true)) std::abort();
  if (data[0] == 0) infer(text);
  return 0;
}
