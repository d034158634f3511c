#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weir/core/errors.hpp>
#include <weir/core/serde.hpp>

namespace weir {
namespace detail {

template <std::size_t Index>
struct FieldAt {
  auto& operator()(auto& record) const { return std::get<Index>(fields_of(record)); }
};

template <class Field, class T>
concept FieldOf =
    std::is_invocable_v<const Field&, const T&> && std::is_lvalue_reference_v<std::invoke_result_t<const Field&, T&>>;

template <class Field, class T>
using FieldType = std::remove_cvref_t<std::invoke_result_t<const Field&, const T&>>;

/// Reduce functions on one field. The other fields are those of the first record, as in Flink, unless `whole_record`.
template <class T, class Field>
struct SumOf {
  static constexpr bool commutative = std::is_integral_v<T>;
  Field field;

  void operator()(T& total, const T& next) const {
    auto& sum = std::invoke(field, total);
    if constexpr (std::is_integral_v<FieldType<Field, T>>) {
      if (__builtin_add_overflow(sum, std::invoke(field, next), &sum)) {
        throw DataError("a sum has overflowed its field. Give the field a wider type.");
      }
    } else {
      sum += std::invoke(field, next);
    }
  }
};

template <class T, class Field, class Better, bool whole_record>
struct BestOf {
  static constexpr bool commutative = std::is_integral_v<T>;
  Field field;

  void operator()(T& best, const T& next) const {
    if (!Better{}(std::invoke(field, next), std::invoke(field, std::as_const(best)))) return;
    if constexpr (whole_record) {
      best = next;
    } else {
      std::invoke(field, best) = std::invoke(field, next);
    }
  }
};

/// sum, min and max for keyed and windowed streams, through `Self::reduce_as`. A field is `&Record::member` or
/// `weir::field<N>`; without one it is the whole record.
template <class Self, class T>
class FieldAggregates {
 public:
  template <class Field = std::identity>
  auto sum(Field field = {}) const {
    return aggregate_field<SumOf<T, Field>>(std::move(field));
  }
  template <class Field = std::identity>
  auto min(Field field = {}) const {
    return aggregate_field<BestOf<T, Field, std::less<>, false>>(std::move(field));
  }
  template <class Field = std::identity>
  auto max(Field field = {}) const {
    return aggregate_field<BestOf<T, Field, std::greater<>, false>>(std::move(field));
  }
  /// The whole of the first record with the least value.
  template <class Field>
  auto min_by(Field field) const {
    return aggregate_field<BestOf<T, Field, std::less<>, true>>(std::move(field));
  }
  template <class Field>
  auto max_by(Field field) const {
    return aggregate_field<BestOf<T, Field, std::greater<>, true>>(std::move(field));
  }

 private:
  template <class Function, class Field>
  auto aggregate_field(Field field) const {
    constexpr bool fits = FieldOf<Field, T>;
    static_assert(fits, "sum, min and max take a field of the record: &Record::member or weir::field<N>");
    if constexpr (fits) {
      return static_cast<const Self&>(*this).reduce_as("Keyed Aggregation", Function{std::move(field)});
    }
  }
};

}  // namespace detail

/// A field of a tuple, a pair or a plain struct, by position. It also serves as a key selector.
template <std::size_t Index>
inline constexpr detail::FieldAt<Index> field{};

}  // namespace weir
