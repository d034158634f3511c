#include <weir/connectors/formats/csv/csv_options.hpp>

namespace weir {

CsvOptions::CsvOptions(const OptionReader& options)
    : element_delimiter(options.text("array-element-delimiter").value_or(";")),
      null_literal(options.text("null-literal")),
      ignores_parse_errors(options.boolean("ignore-parse-errors")),
      fails_on_unknown_field(options.boolean("fail-on-unknown-field")),
      plain_decimals(!options.boolean("write-bigdecimal-in-scientific-notation", true)),
      notation(options, "csv") {
  const auto delimiter = options.character("field-delimiter");
  const auto quote = options.character("quote-character");
  delimiter_is_set = delimiter.has_value();
  dialect = {.delimiter = delimiter.value_or(','),
             .quote = quote.value_or('"'),
             .escape = options.character("escape-character"),
             .allows_comments = options.boolean("allow-comments")};
  if (options.boolean("disable-quote-character")) {
    if (quote) options.fail("'csv.quote-character' and 'csv.disable-quote-character' cannot both be set");
    dialect.quote.reset();
  }
  if (dialect.escape == dialect.quote) dialect.escape.reset();  // Doubling a quote always works.
  if (dialect.delimiter == dialect.quote || dialect.delimiter == dialect.escape) {
    options.fail("'csv.field-delimiter' must differ from the quote and escape characters");
  }
  if (element_delimiter.empty()) options.fail_value("array-element-delimiter", "at least one character");
  const std::string_view mode = options.choice("header", {"auto", "true", "false"});
  header = mode == "auto" ? CsvHeader::detect : mode == "true" ? CsvHeader::present : CsvHeader::absent;
}

}  // namespace weir
