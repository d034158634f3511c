// Which types convert to which.

#include <algorithm>
#include <utility>

#include <weir/table/cast.hpp>
#include <weir/table/data_type.hpp>

namespace weir {
namespace {

bool all_field_pairs(const DataType& from, const DataType& to, bool (*test)(const DataType&, const DataType&)) {
  return std::equal(from.fields().begin(), from.fields().end(), to.fields().begin(), to.fields().end(),
                    [test](const Field& a, const Field& b) { return test(a.type, b.type); });
}

int whole_digits(const DataType& type) { return type.precision() - type.scale(); }

DataType common_numeric_type(const DataType& left, const DataType& right) {
  const bool any_decimal = left.is(TypeKind::decimal) || right.is(TypeKind::decimal);
  if (!any_decimal) return left.kind() > right.kind() ? left : right;
  if (left.is_floating() || right.is_floating()) return DataType::float64();
  const int whole = std::max(whole_digits(left), whole_digits(right));
  const int scale = std::min(std::max(left.scale(), right.scale()), DataType::max_decimal_precision - whole);
  return DataType::decimal(whole + scale, scale);
}

std::optional<DataType> common_nested_type(const DataType& left, const DataType& right) {
  if (left.kind() != right.kind() || left.fields().size() != right.fields().size()) return std::nullopt;
  std::vector<Field> fields = left.fields();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    auto common = common_type(fields[i].type, right.fields()[i].type);
    if (!common) return std::nullopt;
    fields[i].type = std::move(*common);
  }
  if (left.is(TypeKind::array)) return DataType::array(fields[0].type);
  if (left.is(TypeKind::multiset)) return DataType::multiset(fields[0].type);
  if (left.is(TypeKind::map)) return DataType::map(fields[0].type, fields[1].type);
  return DataType::row(std::move(fields));
}

std::optional<DataType> common_values_type(const DataType& left, const DataType& right) {
  if (left.is(TypeKind::null)) return right;
  if (right.is(TypeKind::null)) return left;
  if (left.is_nested()) return common_nested_type(left, right);
  if (left.same_as(right)) return left;
  if (left.is_numeric() && right.is_numeric()) return common_numeric_type(left, right);
  const int larger = std::max(left.precision(), right.precision());
  if (left.is_string() && right.is_string()) return DataType::varchar(larger);
  if (left.is_binary() && right.is_binary()) return DataType::varbinary(larger);
  if (left.is(TypeKind::time) && right.is(TypeKind::time)) return DataType::time(larger);
  const auto has_date = [](const DataType& type) { return type.is(TypeKind::date) || type.is_timestamp(); };
  if (!has_date(left) || !has_date(right)) return std::nullopt;
  const bool instant = left.is(TypeKind::timestamp_ltz) || right.is(TypeKind::timestamp_ltz);
  return instant ? DataType::timestamp_ltz(larger) : DataType::timestamp(larger);
}

/// What text is read as when it is compared with `other`. Its fraction must survive a comparison with an integer.
std::optional<DataType> type_for_compared_text(const DataType& other) {
  if (other.is_exact()) return common_numeric_type(other, DataType::decimal(38, 18));
  if (other.is_floating() || other.is_datetime() || other.is(TypeKind::boolean)) return other;
  return std::nullopt;
}

}  // namespace

std::optional<DataType> common_type(const DataType& left, const DataType& right) {
  const auto common = common_values_type(left, right);
  if (!common) return std::nullopt;
  return common->with_nullable(left.nullable() || right.nullable());
}

std::optional<DataType> comparison_type(const DataType& left, const DataType& right) {
  auto common = common_values_type(left, right);
  // A FLOAT would round the integer that it is compared with.
  if (common && common->is(TypeKind::float32) && (left.is_integer() || right.is_integer()))
    common = DataType::float64();
  if (!common && left.is_string()) common = type_for_compared_text(right);
  if (!common && right.is_string()) common = type_for_compared_text(left);
  if (!common) return std::nullopt;
  return common->with_nullable(left.nullable() || right.nullable());
}

bool can_cast(const DataType& from, const DataType& to) {
  if (from.is(TypeKind::null) || to.is_string()) return true;
  if (from.is_nested() || to.is_nested()) return from.kind() == to.kind() && all_field_pairs(from, to, can_cast);
  if (from.kind() == to.kind()) return true;
  if (from.is_string()) return !to.is_interval() && !to.is(TypeKind::null);
  const auto counts = [](const DataType& type) { return type.is_numeric() || type.is(TypeKind::boolean); };
  return (counts(from) && counts(to)) || (from.is_binary() && to.is_binary()) ||
         (from.is_datetime() && to.is_datetime() && (from.is_timestamp() || to.is_timestamp())) ||
         (from.is_interval() && to.is_integer()) || (from.is_integer() && to.is_interval());
}

bool can_assign(const DataType& from, const DataType& to) {
  if (from.is(TypeKind::null)) return true;
  if (from.is_nested()) return from.kind() == to.kind() && all_field_pairs(from, to, can_assign);
  if (from.is_numeric() && to.is_numeric()) return to.is(TypeKind::decimal) || from.kind() <= to.kind();
  return from.kind() == to.kind() || (from.is_string() && to.is_string()) || (from.is_binary() && to.is_binary()) ||
         (from.is_timestamp() && to.is_timestamp()) || (from.is(TypeKind::timestamp) && to.is_datetime());
}

bool cast_keeps_bits(const DataType& from, const DataType& to) {
  if (from.same_as(to)) return true;
  if (from.storage() != to.storage()) return false;
  if (from.is_nested()) return from.kind() == to.kind() && all_field_pairs(from, to, cast_keeps_bits);
  const bool no_narrower = from.precision() <= to.precision();
  if (from.is_exact() && to.is_exact()) {
    // An INT has ten digits but cannot hold every DECIMAL(10, 0).
    const bool fits = to.is_integer() && !from.is_integer() ? from.precision() < to.precision() : no_narrower;
    return from.scale() == to.scale() && fits;
  }
  if (from.is_string()) return to.is(TypeKind::varchar) && no_narrower;
  if (from.is_binary()) return to.is(TypeKind::varbinary) && no_narrower;
  if (from.is_datetime()) {
    return from.kind() == to.kind() && no_narrower && from.ticks_per_second() == to.ticks_per_second();
  }
  return from.is(TypeKind::float32) && to.is(TypeKind::float64);
}

}  // namespace weir
