#include "result_printer.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>
#include <vector>

#include <weir/sql/functions/json_text.hpp>
#include <weir/table/text.hpp>

namespace weir::cli {
namespace {

[[noreturn]] void output_failed() {
  const int code = errno;
  throw IoError("cannot write the result: " + std::generic_category().message(code), code);
}

/// RFC 4180. NULL is an empty field, so the empty string is quoted.
class CsvPrinter final : public ResultPrinter {
 public:
  explicit CsvPrinter(const ResultFormat& format) : format_(format), text_(format.streaming ? "op," : "") {
    for (const Field& field : format.fields) {
      add_field(field.name);
      text_ += ',';
    }
    text_.back() = '\n';
  }

  void print(const ColumnBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (format_.streaming) text_.append(to_string(rows.kind(row))) += ',';
      for (const ColumnPtr& column : rows.columns()) {
        if (!column->is_null(row)) add_value(*column, row);
        text_ += ',';
      }
      text_.back() = '\n';
    }
    finish();
  }

  void finish() override {
    write_output(text_);
    text_.clear();
  }

 private:
  void add_value(const Column& column, std::size_t row) {
    if (column.type().is_string()) return add_field(column.values<std::string_view>()[row]);
    if (column.storage() == Storage::bytes) return add_field(to_text(column.at(row), column.type(), format_.zone));
    append_text(text_, column.at(row), column.type(), format_.zone);
  }

  void add_field(std::string_view field) {
    // Without an early exit, the loop is vectorised.
    unsigned char special = field.empty() ? 1 : 0;
    for (const char c : field)
      special |= static_cast<unsigned char>((c == ',') | (c == '"') | (c == '\n') | (c == '\r'));
    if (special == 0) {
      text_ += field;
      return;
    }
    text_ += '"';
    for (const char c : field) text_.append(c == '"' ? 2 : 1, c);
    text_ += '"';
  }

  const ResultFormat& format_;
  std::string text_;
};

/// One object on each line.
class JsonPrinter final : public ResultPrinter {
 public:
  explicit JsonPrinter(const ResultFormat& format) : format_(format) {
    for (const Field& field : format.fields) keys_.push_back(key_for(field.name));
    std::string kind_name = "op";
    while (find_field(format.fields, kind_name)) kind_name.insert(0, "_");
    kind_key_ = key_for(kind_name);
  }

  void print(const ColumnBatch& rows) override {
    std::string text;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      text += '{';
      if (format_.streaming) text.append(kind_key_).append("\"").append(to_string(rows.kind(row))).append("\",");
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        text += keys_[column];
        append_json(text, rows.column(column).at(row), format_.fields[column].type);
        text += ',';
      }
      text.back() = '}';
      text += '\n';
    }
    write_output(text);
  }

 private:
  static std::string key_for(std::string_view name) {
    std::string key;
    append_json(key, name, DataType::string());
    return key + ':';
  }

  const ResultFormat& format_;
  std::vector<std::string> keys_;
  std::string kind_key_;
};

class TextPrinter final : public ResultPrinter {
 public:
  void print(const ColumnBatch& rows) override { write_output(rows.column(0).values<std::string_view>().front()); }
};

}  // namespace

std::unique_ptr<ResultPrinter> make_printer(std::string_view output, const ResultFormat& format) {
  if (format.kind == ResultFormat::Kind::none) return std::make_unique<ResultPrinter>();
  if (output == "csv") return std::make_unique<CsvPrinter>(format);
  if (output == "json") return std::make_unique<JsonPrinter>(format);
  return format.kind == ResultFormat::Kind::text ? std::make_unique<TextPrinter>() : make_table_printer(format);
}

void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) output_failed();
}

void flush_output() {
  if (std::fflush(stdout) != 0) output_failed();
}

}  // namespace weir::cli
