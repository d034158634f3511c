#include <algorithm>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/executors.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

using Packed = std::string_view;

/// The elements' own bytes, which can be appended to another packed value as they are. Valid until the next call.
std::vector<Packed>& split_elements(Packed packed) {
  thread_local std::vector<Packed> elements;
  elements.clear();
  for (ElementReader reader(packed); !reader.done();) elements.push_back(reader.next_packed());
  return elements;
}

ValueView unpack_element(Packed element) { return ElementReader(element).next(); }

/// Converts arguments, each an array or else one element, to a common element type. Gives the array type.
template <bool... is_array>
std::optional<DataType> common_array_type(Exprs& args) {
  constexpr bool kinds[] = {is_array...};
  const auto takes_array = [&](std::size_t i) { return kinds[std::min(i, sizeof...(is_array) - 1)]; };
  std::optional<DataType> element = args[0]->type.element();
  for (std::size_t i = 1; element && i < args.size(); ++i)
    element = common_type(*element, takes_array(i) ? args[i]->type.element() : args[i]->type);
  if (!element) return std::nullopt;
  for (std::size_t i = 0; i < args.size(); ++i)
    args[i] = coerce(args[i], takes_array(i) ? DataType::array(*element) : *element);
  return DataType::array(*element);
}

constexpr auto array_and_element = common_array_type<true, false>;

std::optional<DataType> first_argument_type(Exprs& args) { return args[0]->type; }

/// Counting from 1, or 0. NULL finds NULL.
std::int64_t position_in(Packed array, ValueView wanted, const DataType& type) {
  ElementReader reader(array);
  for (std::int64_t position = 1; !reader.done(); ++position) {
    if (compare_values(reader.next(), wanted, type) == 0) return position;
  }
  return 0;
}

template <int sign>
constexpr auto extreme_element = [](const Expr& call) {
  return [type = call.type](Packed array) {
    ValueView best;
    for (ElementReader reader(array); !reader.done();) {
      const ValueView element = reader.next();
      if (!element.is_null() && (best.is_null() || compare_values(element, best, type) * sign > 0)) best = element;
    }
    return best;
  };
};

constexpr auto sort_array = [](const Expr& call) {
  return [type = call.type.element()](std::string& out, Packed array, bool ascending, bool nulls_first) {
    std::vector<Packed>& elements = split_elements(array);
    std::stable_sort(elements.begin(), elements.end(), [&](Packed left, Packed right) {
      const ValueView a = unpack_element(left);
      const ValueView b = unpack_element(right);
      const int order = compare_values(a, b, type);
      return (a.is_null() || b.is_null() ? nulls_first : ascending) ? order < 0 : order > 0;
    });
    for (const Packed element : elements) out += element;
  };
};

Packed slice_array(Packed array, std::int64_t start, std::int64_t end) {
  const std::vector<Packed>& elements = split_elements(array);
  const std::int64_t size = std::ssize(elements);
  start = std::max<std::int64_t>(start < 0 ? start + size + 1 : start, 1);
  end = std::min(end < 0 ? end + size + 1 : std::max<std::int64_t>(end, 1), size);
  return start > end ? Packed() : Packed(elements[start - 1].begin(), elements[end - 1].end());
}

/// The distinct elements of `array`, in order, that are in `other`, or else that are not.
template <bool in_other>
class DistinctElements {
 public:
  explicit DistinctElements(const Expr& call) : type_(call.type), loose_(needs_canonical_form(type_)) {}

  void operator()(std::string& out, Packed array, Packed other) {
    const std::string canonical_array = loose_ ? canonical_form(array, type_) : "";
    const std::string canonical_other = loose_ ? canonical_form(other, type_) : "";
    // Clearing costs as much as the largest array so far.
    if (set_.bucket_count() > 256) set_ = {};
    set_.clear();
    for (ElementReader reader(loose_ ? canonical_other : other); !reader.done();) set_.insert(reader.next_packed());
    for (ElementReader reader(array), keys(loose_ ? canonical_array : array); !reader.done();) {
      const Packed element = reader.next_packed();
      if (in_other ? set_.erase(keys.next_packed()) > 0 : set_.insert(keys.next_packed()).second) out += element;
    }
  }

 private:
  DataType type_;
  bool loose_;
  boost::unordered_flat_set<Packed, std::hash<Packed>> set_;
};

/// Packed values join by their bytes.
template <bool are_maps>
Kernel joining_kernel(const Expr& call, const EvaluationContext& /*context*/) {
  return variadic_kernel(call.type, [](std::string& out, KernelArgs args, std::size_t row) {
    for (const ColumnPtr& arg : args) {
      if (arg->is_null(row)) return false;
      check_value_size("joining arrays or maps", out.append(arg->values<Packed>()[row]).size());
    }
    if (are_maps) remove_repeated_keys(out);
    return true;
  });
}

void join_texts(std::string& out, Packed array, std::string_view separator, ValueView for_null) {
  std::string_view before;
  for (ElementReader reader(array); !reader.done();) {
    ValueView element = reader.next();
    if (element.is_null()) element = for_null;
    if (!element.is_null())
      check_value_size("ARRAY_JOIN",
                       out.append(std::exchange(before, separator)).append(element.as<std::string_view>()).size());
  }
}

std::optional<DataType> joined_text_type(Exprs& args) {
  return can_assign(args[0]->type.element(), DataType::string()) ? std::optional(DataType::string()) : std::nullopt;
}

template <std::size_t side>
constexpr Body map_side_body = each_row([](std::string& out, Packed map) {
  const std::vector<Packed>& elements = split_elements(map);
  for (std::size_t i = side; i < elements.size(); i += 2) out += elements[i];
});

void append_map_entries(std::string& out, Packed map) {
  const std::vector<Packed>& elements = split_elements(map);
  for (std::size_t i = 0; i < elements.size(); i += 2)
    append_element(out, Packed(elements[i].begin(), elements[i + 1].end()));
}

void zip_to_map(std::string& out, Packed keys, Packed values) {
  if (count_elements(keys) != count_elements(values)) {
    throw DataError(
        fmt::format("MAP_FROM_ARRAYS was given {} keys but {} values", count_elements(keys), count_elements(values)));
  }
  for (ElementReader key(keys), value(values); !key.done();) out.append(key.next_packed()).append(value.next_packed());
  remove_repeated_keys(out);
}

constexpr Function collection_table[] = {
    {.name = "ARRAY_CONTAINS",
     .parameters = "array ARRAY, value ANY",
     .result = "BOOLEAN",
     .help = "Whether an element equals the value, which may be NULL.",
     .example = {"ARRAY_CONTAINS(ARRAY[1, 2], 2)", "TRUE"},
     .body = prepared([](const Expr& call) {
       return [type = call.args[1]->type](Packed array, ValueView wanted) {
         return position_in(array, wanted, type) != 0;
       };
     }),
     .type = [](Exprs& args) { return array_and_element(args) ? std::optional(DataType::boolean()) : std::nullopt; }},
    {.name = "ARRAY_POSITION",
     .parameters = "array ARRAY, value ANY",
     .result = "INT",
     .help = "Where the value first occurs, or 0.",
     .example = {"ARRAY_POSITION(ARRAY['a', 'b'], 'b')", "2"},
     .body = prepared([](const Expr& call) {
       return [type = call.args[1]->type](Packed array, ValueView wanted) {
         return wanted.is_null() ? std::nullopt : std::optional(position_in(array, wanted, type));
       };
     }),
     .type = [](Exprs& args) { return array_and_element(args) ? std::optional(DataType::integer()) : std::nullopt; }},
    {.name = "ARRAY_MAX",
     .parameters = "array ARRAY",
     .result = "the element's type",
     .help = "The largest element that is not NULL.",
     .example = {"ARRAY_MAX(ARRAY[1, NULL, 3])", "3"},
     .body = prepared(extreme_element<1>),
     .type = [](Exprs& args) { return std::optional(args[0]->type.element()); }},
    {.name = "ARRAY_MIN",
     .parameters = "array ARRAY",
     .result = "the element's type",
     .help = "The smallest.",
     .example = {"ARRAY_MIN(ARRAY[1, NULL, 3])", "1"},
     .body = prepared(extreme_element<-1>),
     .type = [](Exprs& args) { return std::optional(args[0]->type.element()); }},
    {.name = "ARRAY_APPEND",
     .parameters = "array ARRAY, value ANY",
     .result = "ARRAY",
     .help = "Adds a value, which may be NULL, at the end.",
     .example = {"ARRAY_APPEND(ARRAY[1], 2)", "[1, 2]"},
     .body = each_row([](std::string& out, Packed array, ValueView value) { append_element(out = array, value); }),
     .type = array_and_element},
    {.name = "ARRAY_PREPEND",
     .parameters = "array ARRAY, value ANY",
     .result = "ARRAY",
     .help = "Adds it at the start.",
     .example = {"ARRAY_PREPEND(ARRAY[1], 2)", "[2, 1]"},
     .body = each_row([](std::string& out, Packed array, ValueView value) {
       append_element(out, value);
       out += array;
     }),
     .type = array_and_element},
    {.name = "ARRAY_REMOVE",
     .parameters = "array ARRAY, value ANY",
     .result = "ARRAY",
     .help = "Removes every element that equals the value, which may be NULL.",
     .example = {"ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", "[2]"},
     .body = prepared([](const Expr& call) {
       return [type = call.args[1]->type](std::string& out, Packed array, ValueView unwanted) {
         for (const Packed element : split_elements(array))
           out += compare_values(unpack_element(element), unwanted, type) != 0 ? element : Packed();
       };
     }),
     .type = array_and_element},
    {.name = "ARRAY_CONCAT",
     .parameters = "array ARRAY...",
     .result = "ARRAY",
     .help = "The elements of all, in order.",
     .example = {"ARRAY_CONCAT(ARRAY[1], ARRAY[1, 2])", "[1, 1, 2]"},
     .body = {joining_kernel<false>},
     .type = common_array_type<true>},
    {.name = "ARRAY_SLICE",
     .parameters = "array ARRAY, start INT, end INT = ALL",
     .result = "ARRAY",
     .help = "The elements from `start` to `end`, both included. Negative places count from the end.",
     .example = {"ARRAY_SLICE(ARRAY[1, 2, 3], -2)", "[2, 3]"},
     .body =
         each_row([](Packed array, std::int64_t start, std::int64_t end) { return slice_array(array, start, end); }),
     .type = first_argument_type},
    {.name = "ARRAY_REVERSE",
     .parameters = "array ARRAY",
     .result = "ARRAY",
     .help = "From last to first.",
     .example = {"ARRAY_REVERSE(ARRAY[1, 2])", "[2, 1]"},
     .body = each_row([](std::string& out, Packed array) {
       const std::vector<Packed>& elements = split_elements(array);
       std::for_each(elements.rbegin(), elements.rend(), [&](Packed element) { out += element; });
     }),
     .type = first_argument_type},
    {.name = "ARRAY_SORT",
     .parameters = "array ARRAY, ascending BOOLEAN = TRUE, [nulls_first BOOLEAN]",
     .result = "ARRAY",
     .help = "Sorted. NULLs count as smallest unless told otherwise.",
     .example = {"ARRAY_SORT(ARRAY[2, NULL, 3], FALSE)", "[3, 2, NULL]"},
     .body = prepared(sort_array),
     .type =
         [](Exprs& args) {
           args.resize(3, ExprPtr(args[1]));
           return first_argument_type(args);
         }},
    {.name = "ARRAY_EXCEPT",
     .parameters = "array ARRAY, other ARRAY",
     .result = "ARRAY",
     .help = "The distinct elements that the other array lacks.",
     .example = {"ARRAY_EXCEPT(ARRAY[1, 1, 2], ARRAY[2])", "[1]"},
     .body = prepared([](const Expr& call) { return DistinctElements<false>(call); }),
     .type = common_array_type<true>},
    {.name = "ARRAY_INTERSECT",
     .parameters = "array ARRAY, other ARRAY",
     .result = "ARRAY",
     .help = "The distinct elements that both have.",
     .example = {"ARRAY_INTERSECT(ARRAY[1, 1, 2], ARRAY[1])", "[1]"},
     .body = prepared([](const Expr& call) { return DistinctElements<true>(call); }),
     .type = common_array_type<true>},
    {.name = "ARRAY_DISTINCT",
     .parameters = "array ARRAY",
     .result = "ARRAY",
     .help = "The first of each element.",
     .example = {"ARRAY_DISTINCT(ARRAY[2, 1, 2])", "[2, 1]"},
     .body = prepared([](const Expr& call) {
       return [distinct = DistinctElements<false>(call)](std::string& out, Packed array) mutable {
         distinct(out, array, {});
       };
     }),
     .type = first_argument_type},
    {.name = "ARRAY_UNION",
     .parameters = "array ARRAY, other ARRAY",
     .result = "ARRAY",
     .help = "The distinct elements of both.",
     .example = {"ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3])", "[1, 2, 3]"},
     .expand = [](const Exprs& args) { return make_call("ARRAY_DISTINCT", {make_call("ARRAY_CONCAT", args)}); }},
    {.name = "ARRAY_JOIN",
     .parameters = "array ARRAY, separator STRING",
     .result = "STRING",
     .help = "Joins texts, and skips NULLs.",
     .example = {"ARRAY_JOIN(ARRAY['a', NULL, 'b'], '+')", "a+b"},
     .body = each_row(
         [](std::string& out, Packed array, std::string_view separator) { join_texts(out, array, separator, {}); }),
     .type = joined_text_type},
    {.name = "ARRAY_JOIN",
     .parameters = "array ARRAY, separator STRING, for_null STRING",
     .result = "STRING",
     .help = "Puts a text in the place of NULLs.",
     .example = {"ARRAY_JOIN(ARRAY['a', NULL], '+', '?')", "a+?"},
     .body = each_row([](std::string& out, Packed array, std::string_view separator, std::string_view for_null) {
       join_texts(out, array, separator, for_null);
     }),
     .type = joined_text_type},
    {.name = "MAP_KEYS",
     .parameters = "map MAP",
     .result = "ARRAY",
     .help = "The keys.",
     .example = {"MAP_KEYS(MAP['a', 1, 'b', 2])", "[a, b]"},
     .body = map_side_body<0>,
     .type = [](Exprs& args) { return std::optional(DataType::array(args[0]->type.key())); }},
    {.name = "MAP_VALUES",
     .parameters = "map MAP",
     .result = "ARRAY",
     .help = "The values.",
     .example = {"MAP_VALUES(MAP['a', 1, 'b', 2])", "[1, 2]"},
     .body = map_side_body<1>,
     .type = [](Exprs& args) { return std::optional(DataType::array(args[0]->type.value())); }},
    {.name = "MAP_ENTRIES",
     .parameters = "map MAP",
     .result = "ARRAY",
     .help = "A row of `key` and `value` for each entry.",
     .example = {"MAP_ENTRIES(MAP['a', 1])", "[(a, 1)]"},
     .body = each_row([](std::string& out, Packed map) { append_map_entries(out, map); }),
     .type = [](Exprs& args) { return std::optional(DataType::array(DataType::row(args[0]->type.fields()))); }},
    {.name = "MAP_FROM_ARRAYS",
     .parameters = "keys ARRAY, values ARRAY",
     .result = "MAP",
     .help = "Pairs two arrays of one length.",
     .example = {"MAP_FROM_ARRAYS(ARRAY['a'], ARRAY[1])", "{a=1}"},
     .body = each_row([](std::string& out, Packed keys, Packed values) { zip_to_map(out, keys, values); }),
     .type =
         [](Exprs& args) { return std::optional(DataType::map(args[0]->type.element(), args[1]->type.element())); }},
    {.name = "MAP_UNION",
     .parameters = "map MAP...",
     .result = "MAP",
     .help = "The entries of all. A repeated key keeps its last value.",
     .example = {"MAP_UNION(MAP['a', 1], MAP['a', 2, 'b', 3])", "{a=2, b=3}"},
     .body = {joining_kernel<true>},
     .type = [](Exprs& args) { return coerce_to_common(args); }},
};

}  // namespace

std::span<const Function> collection_functions() { return collection_table; }

}  // namespace weir
