// The functions that depend on how values compare, and not on the order of their rows.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/json_text.hpp>
#include <weir/sql/runtime/aggregates/functions/builtin.hpp>
#include <weir/sql/runtime/aggregates/functions/kept_value.hpp>
#include <weir/table/decimal.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

/// How often each value occurs. A count is negative while a retraction waits to be merged with its row.
template <class Key>
using ValueCounts = std::map<Key, std::int64_t, StoredLess>;

/// Gives the new count.
template <class Key, class T>
std::int64_t count_value(ValueCounts<Key>& counts, const T& value, std::int64_t weight) {
  auto place = counts.lower_bound(value);
  if (place == counts.end() || StoredLess{}(value, place->first)) place = counts.emplace_hint(place, value, 0);
  const std::int64_t count = place->second += weight;
  if (count == 0) counts.erase(place);
  return count;
}

template <class Key>
void merge_counts(ValueCounts<Key>& into, const ValueCounts<Key>& from) {
  for (const auto& [value, count] : from) count_value(into, value, count);
}

enum class CountedResult : std::uint8_t { least, greatest, multiset };

template <class T>
struct CountedValues {
  using Input = T;
  using State = ValueCounts<Owned<T>>;

  CountedResult result;

  static void add(State& counts, T value, int weight) { count_value(counts, value, weight); }
  static void merge(State& into, const State& from) { merge_counts(into, from); }

  void emit(const State& counts, Column& out) const {
    if (result == CountedResult::least) return emit_first(counts.begin(), counts.end(), out);
    if (result == CountedResult::greatest) return emit_first(counts.rbegin(), counts.rend(), out);
    std::string packed;
    for (const auto& [value, count] : counts) {
      if (count < 0) continue;
      append_element(packed, T(value));
      append_element(packed, count);
    }
    out.push_string(packed);
  }

  static void emit_first(auto begin, auto end, Column& out) {
    const auto found = std::find_if(begin, end, [](const auto& entry) { return entry.second > 0; });
    found == end ? out.push_null() : push_owned(out, found->first);
  }
};

std::unique_ptr<Accumulator> make_counted(const AccumulatorRequest& request, CountedResult result) {
  return visit_storage(request.arguments[0].storage(),
                       [result]<class T>(T) { return accumulator_of(CountedValues<T>{result}); });
}

struct StoredGreater {
  template <class T>
  bool operator()(const T& left, const T& right) const {
    return StoredLess{}(right, left);
  }
};

template <class Replaces, CountedResult result>
std::unique_ptr<Accumulator> make_extreme(const AccumulatorRequest& request) {
  return request.retracts() ? make_counted(request, result) : make_kept_value<Replaces>(request.arguments[0]);
}

std::optional<DataType> resolve_extreme(std::span<DataType> arguments) {
  return arguments[0].is_nested() ? std::nullopt : std::optional(arguments[0]);
}

/// Counted numbers that can be found by rank. Each cursor stays where it was last used, so following a percentile from
/// row to row takes a few steps and not a walk from the start.
class RankedNumbers {
 public:
  void add(double value, std::int64_t weight) {
    const std::int64_t after = count_value(counts_, value, weight);
    const std::int64_t gained = std::max<std::int64_t>(after, 0) - std::max<std::int64_t>(after - weight, 0);
    total_ += gained;
    for (Cursor& cursor : cursors_) cursor.below += StoredLess{}(value, cursor.value) ? gained : 0;
  }

  /// `rank` counts from 1, up to `total`.
  [[nodiscard]] double at(std::int64_t rank, std::size_t cursor_index) const {
    if (cursors_.size() <= cursor_index) cursors_.resize(cursor_index + 1);
    Cursor& cursor = cursors_[cursor_index];
    const auto count_at = [](auto place) { return std::max<std::int64_t>(place->second, 0); };
    auto place = counts_.lower_bound(cursor.value);
    while (cursor.below >= rank) cursor.below -= count_at(--place);
    while (cursor.below + count_at(place) < rank) cursor.below += count_at(place++);
    return cursor.value = place->first;
  }

  [[nodiscard]] std::int64_t total() const { return total_; }
  [[nodiscard]] const ValueCounts<double>& counts() const { return counts_; }

 private:
  struct Cursor {
    double value = -std::numeric_limits<double>::infinity();
    std::int64_t below = 0;  ///< How many numbers are less.
  };

  ValueCounts<double> counts_;
  std::int64_t total_ = 0;
  mutable std::vector<Cursor> cursors_;
};

struct Percentile {
  using Input = ArgumentRow;
  struct State {
    RankedNumbers numbers;
    std::string percentages;  ///< A packed array.

    [[nodiscard]] std::size_t heap_bytes() const { return weir::heap_bytes(numbers.counts()); }
  };

  bool of_array;

  void add(State& state, ArgumentRow row, int weight) const {
    const std::int64_t frequency = row.size() > 2 ? row[2].as<std::int64_t>() : 1;
    if (frequency <= 0) return;
    if (frequency > std::numeric_limits<std::int64_t>::max() / 2 - state.numbers.total()) {
      throw_overflow("the sum of PERCENTILE's frequencies", DataType::bigint());
    }
    state.numbers.add(row[0].as<double>(), frequency * weight);
    if (!state.percentages.empty()) return;
    if (of_array) {
      state.percentages = row[1].as<std::string_view>();
    } else {
      append_element(state.percentages, row[1]);
    }
  }

  static void merge(State& into, const State& from) {
    for (const auto& [value, count] : from.numbers.counts()) into.numbers.add(value, count);
    if (into.percentages.empty()) into.percentages = from.percentages;
  }

  void emit(const State& state, Column& out) const {
    if (state.numbers.total() == 0 || state.percentages.empty()) return out.push_null();
    ElementReader percentages(state.percentages);
    if (!of_array) return out.push(interpolate(state.numbers, percentages.next(), 0));
    std::string packed;
    for (std::size_t i = 0; !percentages.done(); ++i)
      append_element(packed, interpolate(state.numbers, percentages.next(), i));
    out.push_string(packed);
  }

  static double interpolate(const RankedNumbers& numbers, ValueView percentage, std::size_t cursor) {
    const auto share = percentage.as<double>();
    if (!(share >= 0 && share <= 1)) {
      throw DataError(fmt::format("the percentage of PERCENTILE must lie between 0 and 1, but is {}.", share));
    }
    const auto at = [&](double rank) {
      return numbers.at(std::min(static_cast<std::int64_t>(rank), numbers.total()), cursor);
    };
    const double position = share * static_cast<double>(numbers.total() - 1) + 1;
    const double below = std::floor(position);
    const double above = std::ceil(position);
    const double lower = at(below);
    const double upper = at(above);
    return lower == upper ? lower : (above - position) * lower + (position - below) * upper;
  }

  static void write(const State& state, ByteWriter& out) {
    serialize(out, state.numbers.counts());
    out.string(state.percentages);
  }
  static void read(State& state, ByteReader& in) {
    for (const auto& [value, count] : deserialize<ValueCounts<double>>(in)) state.numbers.add(value, count);
    state.percentages = in.string();
  }
};

std::optional<DataType> resolve_percentile(std::span<DataType> arguments) {
  const bool of_array = arguments[1].is(TypeKind::array);
  if (!arguments[0].is_numeric() || !(of_array ? arguments[1].element() : arguments[1]).is_numeric()) return {};
  if (arguments.size() > 2 && !arguments[2].is_integer()) return {};
  arguments[0] = DataType::float64();
  arguments[1] = of_array ? DataType::array(DataType::float64()) : DataType::float64();
  return arguments[1];
}

/// Counts each pair of a key and its JSON value, so that an update may arrive before the retraction that it replaces.
struct JsonObject {
  using Input = ArgumentRow;
  using State = ValueCounts<std::pair<std::string, std::string>>;

  DataType value_type;
  bool omits_nulls;

  void add(State& members, ArgumentRow row, int weight) const {
    if (row[0].is_null()) throw DataError("a key of JSON_OBJECTAGG is NULL. Filter out the rows without a key.");
    if (omits_nulls && row[1].is_null()) return;
    std::pair<std::string, std::string> member(row[0].as<std::string_view>(), "");
    append_json(member.second, row[1], value_type);
    count_value(members, member, weight);
  }

  static void merge(State& into, const State& from) { merge_counts(into, from); }

  static void emit(const State& members, Column& out) {
    std::string text = "{";
    const std::string* previous = nullptr;
    for (const auto& [member, count] : members) {
      if (count < 0) continue;
      if (count > 1 || (previous != nullptr && *previous == member.first)) {
        throw DataError(
            fmt::format("JSON_OBJECTAGG got the duplicate key '{}'. Group by the key first.", member.first));
      }
      if (previous != nullptr) text += ',';
      append_json(text, std::string_view(member.first), DataType::string());
      text.append(":").append(member.second);
      previous = &member.first;
    }
    out.push_string(text += '}');
  }
};

}  // namespace

void add_ordered_value_aggregates(BuiltinAggregates& functions) {
  functions.push_back({.info = {"MIN", "MIN(value)", "The least value."},
                       .resolve = resolve_extreme,
                       .make = make_extreme<StoredLess, CountedResult::least>});
  functions.push_back({.info = {"MAX", "MAX(value)", "The greatest value."},
                       .resolve = resolve_extreme,
                       .make = make_extreme<StoredGreater, CountedResult::greatest>});
  functions.push_back(
      {.info = {"COLLECT", "COLLECT([DISTINCT] value)", "A MULTISET of the values that are not NULL."},
       .resolve = [](std::span<DataType> arguments) { return std::optional(DataType::multiset(arguments[0])); },
       .make = [](const AccumulatorRequest& request) { return make_counted(request, CountedResult::multiset); },
       .never_null = true});
  functions.push_back({.info = {"PERCENTILE", "PERCENTILE(number, percentage [, frequency])",
                                "The exact percentile, from 0 to 1, interpolated between neighbours. An ARRAY of "
                                "percentages gives an ARRAY. Each value counts `frequency` times."},
                       .min_arguments = 2,
                       .max_arguments = 3,
                       .resolve = resolve_percentile,
                       .make = [](const AccumulatorRequest& request) {
                         return accumulator_of(Percentile{request.arguments[1].is(TypeKind::array)});
                       }});
  functions.push_back(
      {.info = {"JSON_OBJECTAGG", "JSON_OBJECTAGG([KEY] text VALUE value [{NULL | ABSENT} ON NULL])",
                "A JSON object, sorted by key. A key that is NULL or repeated is an error."},
       .min_arguments = 2,
       .max_arguments = 2,
       .resolve =
           [](std::span<DataType> arguments) {
             return arguments[0].is_string() ? std::optional(DataType::varchar(2000)) : std::nullopt;
           },
       .make =
           [](const AccumulatorRequest& request) {
             return accumulator_of(JsonObject{request.arguments[1], request.call.nulls == NullTreatment::ignore});
           },
       .never_null = true,
       .sees_nulls = true});
}

}  // namespace weir
