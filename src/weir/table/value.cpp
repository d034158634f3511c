#include <bit>

#include <weir/core/keys.hpp>
#include <weir/table/nested.hpp>
#include <weir/table/order.hpp>
#include <weir/table/value.hpp>

namespace weir {
namespace {

int compare_in_sequence(std::string_view left, std::string_view right, const DataType& type) {
  ElementReader a(left);
  ElementReader b(right);
  const auto& fields = type.fields();
  for (std::size_t i = 0; !a.done() && !b.done(); ++i) {
    if (const int order = compare_values(a.next(), b.next(), fields[i % fields.size()].type)) return order;
  }
  return int{b.done()} - int{a.done()};
}

}  // namespace

Value Value::nested(const std::vector<Value>& elements) {
  std::string packed;
  for (const Value& element : elements) append_element(packed, element);
  return Value(std::move(packed));
}

std::vector<Value> Value::elements() const {
  std::vector<Value> elements;
  for (ElementReader reader(bytes_); !reader.done();) elements.emplace_back(reader.next());
  return elements;
}

bool Value::operator==(const Value& other) const {
  if (is_null() || other.is_null()) return is_null() == other.is_null();
  if (storage() != other.storage()) return false;
  if (storage() == Storage::bytes) return bytes_ == other.bytes_;
  if (storage() != Storage::float64) return as<Int128>() == other.as<Int128>();
  return std::bit_cast<std::uint64_t>(as<double>()) == std::bit_cast<std::uint64_t>(other.as<double>());
}

int compare_values(ValueView left, ValueView right, const DataType& type) {
  if (left.is_null() || right.is_null()) return int{right.is_null()} - int{left.is_null()};
  if (!type.is_nested()) {
    return visit_storage(type.storage(), [&]<class T>(T) { return compare_stored(left.as<T>(), right.as<T>()); });
  }
  const auto a = left.as<std::string_view>();
  const auto b = right.as<std::string_view>();
  if (type.is(TypeKind::array) || type.is(TypeKind::row)) return compare_in_sequence(a, b, type);
  // The order in which a map's entries were put in does not count.
  return compare_in_sequence(canonical_form(a, type), canonical_form(b, type), type);
}

std::size_t hash_value(ValueView value) {
  if (value.is_null()) return 0;
  if (value.storage() == Storage::bytes) return hash_bytes(value.as<std::string_view>());
  if (value.storage() == Storage::float64) return hash_words(std::bit_cast<std::uint64_t>(value.as<double>()));
  return hash_words(value.as<std::int64_t>(), static_cast<std::uint64_t>(value.as<Int128>() >> 64));
}

}  // namespace weir
