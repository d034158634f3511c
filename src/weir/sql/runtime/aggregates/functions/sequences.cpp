// The functions that depend on the order of their rows.
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weir/core/errors.hpp>
#include <weir/core/keys.hpp>
#include <weir/sql/functions/json_text.hpp>
#include <weir/sql/runtime/aggregates/functions/builtin.hpp>
#include <weir/sql/runtime/aggregates/functions/kept_value.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

/// Values in the order of their arrival, as one packed array.
class GrowingSequence {
 public:
  void add(ValueView value) { append_element(packed_, value); }
  [[nodiscard]] std::string_view packed(std::string& /*scratch*/) const { return packed_; }

  [[nodiscard]] std::size_t heap_bytes() const { return packed_.capacity(); }

 private:
  std::string packed_;
};

/// The same, where a value can be retracted in logarithmic time.
class RetractableSequence {
 public:
  void add(ValueView value) {
    const std::uint64_t position = elements_.empty() ? 0 : elements_.rbegin()->first + 1;
    const auto added = elements_.emplace_hint(elements_.end(), position, element_of(value));
    positions_.emplace(hash_bytes(added->second), position);
  }

  void retract(ValueView value, Retraction retraction) {
    const std::string element = element_of(value);
    const std::uint64_t hash = hash_bytes(element);
    const std::uint64_t earliest = retraction == Retraction::of_latest ? elements_.rbegin()->first : 0;
    for (auto at = positions_.lower_bound({hash, earliest}); at != positions_.end() && at->first == hash; ++at) {
      if (elements_.at(at->second) != element) continue;
      elements_.erase(at->second);
      positions_.erase(at);
      return;
    }
  }

  [[nodiscard]] std::string_view packed(std::string& scratch) const {
    scratch.clear();
    for (const auto& [position, element] : elements_) scratch += element;
    return scratch;
  }
  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] std::size_t heap_bytes() const { return weir::heap_bytes(elements_) + weir::heap_bytes(positions_); }
  [[nodiscard]] ValueView front() const { return ElementReader(elements_.begin()->second).next(); }
  [[nodiscard]] ValueView back() const { return ElementReader(elements_.rbegin()->second).next(); }

 private:
  static std::string element_of(ValueView value) {
    std::string element;
    append_element(element, value);
    return element;
  }

  std::map<std::uint64_t, std::string> elements_;                ///< Each packed, by position.
  std::set<std::pair<std::uint64_t, std::uint64_t>> positions_;  ///< By the hash of the element.
};

/// Keeps every value. `Result` makes the answer out of them.
template <class Sequence, class Result>
struct SequenceFunction {
  using Input = ArgumentRow;
  struct State {
    Sequence values;
    std::string separator = ",";

    [[nodiscard]] std::size_t heap_bytes() const { return values.heap_bytes(); }
  };

  Result result;
  Retraction retraction;
  mutable std::string scratch = {};

  void add(State& state, ArgumentRow row, int weight) const {
    if constexpr (std::is_same_v<Sequence, RetractableSequence>) {
      if (weight < 0) return state.values.retract(row[0], retraction);
    }
    state.values.add(row[0]);
    if (row.size() > 1) state.separator = row[1].as<std::string_view>();
  }
  void merge(State& into, const State& from) const {
    const std::string_view packed = from.values.packed(scratch);
    if (!packed.empty()) add_all(into, packed, from.separator);
  }
  void emit(const State& state, Column& out) const { result(state, scratch, out); }

  void write(const State& state, ByteWriter& out) const {
    out.string(state.values.packed(scratch));
    out.string(state.separator);
  }
  static void read(State& state, ByteReader& in) {
    const std::string_view packed = in.string();
    add_all(state, packed, in.string());
  }

  static void add_all(State& state, std::string_view packed, std::string_view separator) {
    for (ElementReader elements(packed); !elements.done();) state.values.add(elements.next());
    state.separator = separator;
  }
};

enum class ListForm : std::uint8_t { array, text, json };

struct ListResult {
  ListForm form;
  DataType element;

  void operator()(const auto& state, std::string& scratch, Column& out) const {
    const std::string_view packed = state.values.packed(scratch);
    if (form == ListForm::json) return out.push_string("[" + join(packed, ",") + "]");
    if (packed.empty()) return out.push_null();
    form == ListForm::array ? out.push_string(packed) : out.push_string(join(packed, state.separator));
  }

  [[nodiscard]] std::string join(std::string_view packed, std::string_view separator) const {
    std::string text;
    for (ElementReader elements(packed); !elements.done();) {
      if (form == ListForm::json) {
        append_json(text, elements.next(), element);
      } else {
        text += elements.next().as<std::string_view>();
      }
      if (!elements.done()) text += separator;
    }
    return text;
  }
};

template <ListForm form>
std::unique_ptr<Accumulator> make_list(const AccumulatorRequest& request) {
  const ListResult result{form, request.arguments[0]};
  if (request.retracts())
    return accumulator_of(SequenceFunction<RetractableSequence, ListResult>{result, request.retraction});
  return accumulator_of(SequenceFunction<GrowingSequence, ListResult>{result, request.retraction});
}

enum class SequenceEnd : std::uint8_t { first, last, only };

struct EndResult {
  SequenceEnd end;

  void operator()(const auto& state, std::string& /*scratch*/, Column& out) const {
    if (state.values.size() == 0) return out.push_null();
    if (end == SequenceEnd::only && state.values.size() > 1) {
      throw DataError("a subquery that stands for one value gave more than one row. Aggregate it, or add LIMIT 1.");
    }
    out.push_value(end == SequenceEnd::last ? state.values.back() : state.values.front());
  }
};

template <bool replaces>
struct LaterValueReplaces {
  bool operator()(const auto& /*next*/, const auto& /*kept*/) const { return replaces; }
};

template <SequenceEnd end>
std::unique_ptr<Accumulator> make_sequence_end(const AccumulatorRequest& request) {
  if constexpr (end != SequenceEnd::only) {
    if (!request.retracts() && skips_nulls(request.call)) {
      return make_kept_value<LaterValueReplaces<end == SequenceEnd::last>>(request.arguments[0]);
    }
  }
  return accumulator_of(SequenceFunction<RetractableSequence, EndResult>{{end}, request.retraction});
}

std::optional<DataType> resolve_same_type(std::span<DataType> arguments) { return arguments[0]; }

std::optional<DataType> resolve_listagg(std::span<DataType> arguments) {
  if (!arguments.front().is_string() || !arguments.back().is_string()) return std::nullopt;
  return DataType::string();
}

}  // namespace

void add_sequence_aggregates(BuiltinAggregates& functions) {
  functions.push_back({.info = {"FIRST_VALUE", "FIRST_VALUE(value)", "The first value that is not NULL."},
                       .resolve = resolve_same_type,
                       .make = make_sequence_end<SequenceEnd::first>,
                       .follows_order = true});
  functions.push_back({.info = {"LAST_VALUE", "LAST_VALUE(value)", "The last value that is not NULL."},
                       .resolve = resolve_same_type,
                       .make = make_sequence_end<SequenceEnd::last>,
                       .follows_order = true});
  functions.push_back({.info = {"SINGLE_VALUE", "SINGLE_VALUE(value)",
                                "The value of the only row; NULL for no row, and an error for more than one."},
                       .resolve = resolve_same_type,
                       .make = make_sequence_end<SequenceEnd::only>,
                       .sees_nulls = true,
                       .follows_order = true});
  functions.push_back({.info = {"LISTAGG", "LISTAGG([DISTINCT] text [, separator])",
                                "The texts in the order of their rows, with a comma or the separator between them."},
                       .max_arguments = 2,
                       .resolve = resolve_listagg,
                       .make = make_list<ListForm::text>,
                       .follows_order = true});
  functions.push_back(
      {.info =
           {"ARRAY_AGG", "ARRAY_AGG([DISTINCT] value [{RESPECT | IGNORE} NULLS])",
            "An ARRAY of the values in the order of their rows, NULLs included by default; NULL if there are none."},
       .resolve = [](std::span<DataType> arguments) { return std::optional(DataType::array(arguments[0])); },
       .make = make_list<ListForm::array>,
       .sees_nulls = true,
       .follows_order = true});
  functions.push_back({.info = {"JSON_ARRAYAGG", "JSON_ARRAYAGG(value [{NULL | ABSENT} ON NULL])",
                                "A JSON array of the values in the order of their rows, without NULLs by default."},
                       .resolve = [](std::span<DataType>) { return std::optional(DataType::varchar(2000)); },
                       .make = make_list<ListForm::json>,
                       .never_null = true,
                       .follows_order = true});
}

}  // namespace weir
