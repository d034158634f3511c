#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <weir/connectors/console/print_sink.hpp>
#include <weir/connectors/formats/scalar_text.hpp>
#include <weir/connectors/tables/connector_support.hpp>
#include <weir/connectors/tables/console/console_tables.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

/// Java shows seconds only if there are any, unless `keeps_seconds`, and fractions in groups of three digits.
char* shorten_as_java(char* end, bool keeps_seconds) {
  for (int group = 0; group < 3 && std::string_view(end - 3, 3) == "000"; ++group) end -= 3;
  if (end[-1] != '.') return end;
  return !keeps_seconds && std::string_view(end - 4, 4) == ":00." ? end - 4 : end - 1;
}

/// The print connector shows Java's objects, whose spelling is not that of result tables.
char* write_as_java(char* out, ValueView value, const DataType& type) {
  if (type.is(TypeKind::time)) return shorten_as_java(write_time(out, value.as<std::int64_t>(), 3), false);
  if (!type.is_timestamp()) return write_cell(out, value, type, {.plain_decimals = true});
  const bool is_instant = type.is(TypeKind::timestamp_ltz);
  const Moment moment = moment_of(value.as<Int128>(), type.precision());
  out = shorten_as_java(write_timestamp(out, moment, type.precision() <= 3 ? 3 : 9, 'T'), is_instant);
  if (is_instant) *out++ = 'Z';
  return out;
}

void print_value(ValueView value, const DataType& type, TextBuffer& out) {
  if (value.is_null()) return out.append("null");
  if (type.is_string()) return out.append(value.as<std::string_view>());
  if (type.storage() != Storage::bytes)
    return out.advance_to(write_as_java(out.room_for(max_scalar_text), value, type));
  const auto bytes = value.as<std::string_view>();
  if (type.is_binary()) {
    const auto* first = reinterpret_cast<const std::int8_t*>(bytes.data());
    return out.append(fmt::format("[{}]", fmt::join(first, first + bytes.size(), ", ")));
  }
  const bool is_map = type.is(TypeKind::map) || type.is(TypeKind::multiset);
  out.append(is_map ? "{" : type.is(TypeKind::row) ? "+I[" : "[");
  ElementReader elements(bytes);
  for (std::size_t i = 0; !elements.done(); ++i) {
    if (i > 0) out.append(is_map && i % 2 == 1 ? "=" : ", ");
    print_value(elements.next(), type.fields()[i % type.fields().size()].type, out);
  }
  out.push_back(is_map ? '}' : ']');
}

void print_rows(const Batch& rows, TextBuffer& out) {
  const auto& batch = static_cast<const ColumnBatch&>(rows);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    out.append(to_string(batch.kind(row)));
    out.push_back('[');
    for (const ColumnPtr& column : batch.columns()) {
      if (&column != batch.columns().data()) out.append(", ");
      if (column->type().is_integer() && !column->is_null(row)) {
        out.advance_to(write_cell(out.room_for(max_scalar_text), *column, row, {}));
      } else {
        print_value(column->at(row), column->type(), out);
      }
    }
    out.append("]\n");
  }
}

}  // namespace

TableSink open_print_sink(const CatalogTablePtr& table, const WriteRequest& request, const TableContext& /*context*/) {
  const OptionReader options = options_of(*table);
  PrintOptions print{.identifier = options.text("print-identifier").value_or(""),
                     .shows_subtask = true,
                     .standard_error = options.boolean("standard-error")};
  for (const auto& [key, value] : request.static_partition) {
    print.identifier += fmt::format("{}{}={}", print.identifier.empty() ? "" : ":", key, value);
  }
  const auto parallelism = parallelism_option(options, "sink.parallelism");
  options.reject_unknown();
  refuse_overwrite(request, options);
  return {.logic = make_print_sink(print_rows, std::move(print)), .accepts_changes = true, .parallelism = parallelism};
}

}  // namespace weir
