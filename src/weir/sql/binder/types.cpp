#include <map>
#include <set>

#include <fmt/format.h>

#include <weir/sql/binder/query_binder.hpp>

namespace weir::binding {
namespace {

DataType resolve_row_type(const ast::Type& type) {
  Schema fields;
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    const ast::Name& name = type.field_names[i];
    if (!seen.insert(name.text).second)
      throw Mistake(name.span, fmt::format("this ROW has two fields named '{}'.", name.text));
    // As in Flink, the fields of a ROW that may be NULL may be so too.
    const DataType field = resolve_type(type.children[i]);
    fields.push_back({name.text, field.with_nullable(field.nullable() || !type.not_null)});
  }
  return DataType::row(std::move(fields));
}

DataType resolve_nullable_type(const ast::Type& type) {
  static const std::map<std::string_view, DataType> plain = {
      {"BOOLEAN", DataType::boolean()}, {"TINYINT", DataType::tinyint()}, {"SMALLINT", DataType::smallint()},
      {"INT", DataType::integer()},     {"BIGINT", DataType::bigint()},   {"FLOAT", DataType::float32()},
      {"DOUBLE", DataType::float64()},  {"STRING", DataType::string()},   {"BYTES", DataType::bytes()},
      {"DATE", DataType::date()}};
  const std::string& name = type.name;
  if (plain.contains(name)) return plain.at(name);
  if (name == "DECIMAL") return DataType::decimal(type.precision.value_or(10), type.scale.value_or(0));
  if (name == "TIME") return DataType::time(type.precision.value_or(0));
  if (name == "TIMESTAMP") return DataType::timestamp(type.precision.value_or(6));
  if (name == "TIMESTAMP_LTZ") return DataType::timestamp_ltz(type.precision.value_or(6));
  if (name == "ARRAY") return DataType::array(resolve_type(type.children[0]));
  if (name == "MULTISET") return DataType::multiset(resolve_type(type.children[0]));
  if (name == "MAP") return DataType::map(resolve_type(type.children[0]), resolve_type(type.children[1]));
  if (name == "ROW") return resolve_row_type(type);
  if (name == "INTERVAL") {
    const bool months = type.first_unit == "YEAR" || type.first_unit == "QUARTER" || type.first_unit == "MONTH";
    return months ? DataType::interval_months() : DataType::interval_millis();
  }
  if (type.precision == 0) throw Mistake(type.span, fmt::format("the length of {} must be at least 1.", name));
  if (name == "CHAR") return DataType::character(type.precision.value_or(1));
  if (name == "BINARY") return DataType::binary(type.precision.value_or(1));
  // Flink's manual gives these a length of 1, but its SQL gives them no limit.
  const int length = type.precision.value_or(DataType::max_length);
  return name == "VARCHAR" ? DataType::varchar(length) : DataType::varbinary(length);
}

}  // namespace

DataType resolve_type(const ast::Type& type) {
  return blaming(type.span, [&] { return resolve_nullable_type(type).with_nullable(!type.not_null); });
}

}  // namespace weir::binding
