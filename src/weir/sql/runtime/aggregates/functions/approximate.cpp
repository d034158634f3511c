#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <weir/core/bytes.hpp>
#include <weir/sql/runtime/aggregates/functions/accumulator_of.hpp>
#include <weir/sql/runtime/aggregates/functions/builtin.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

/// HyperLogLog, with a standard error of 0.8%. Until the hashes themselves would outgrow the registers it keeps them,
/// so small groups are exact and small.
struct DistinctSketch {
  static constexpr int index_bits = 14;
  static constexpr std::size_t register_count = std::size_t{1} << index_bits;
  static constexpr std::size_t most_hashes = register_count / sizeof(std::uint64_t);
  static constexpr int max_rank = 64 - index_bits + 1;

  using Input = ArgumentRow;
  struct State {
    std::vector<std::uint64_t> hashes;       ///< Sorted. Empty once there are registers.
    std::vector<std::uint8_t> registers;     ///< The longest run of leading zeros, plus one, seen at each index.
    std::vector<std::uint32_t> rank_counts;  ///< How many registers hold each value.
  };

  std::string element;

  void add(State& state, ArgumentRow row, int /*weight*/) {
    element.clear();
    append_element(element, row[0]);
    add_hash(state, checksum(element));
  }

  static void add_hash(State& state, std::uint64_t hash) {
    if (!state.registers.empty()) {
      const int rank = std::min(std::countl_zero(hash << index_bits) + 1, max_rank);
      return raise(state, hash >> (64 - index_bits), static_cast<std::uint8_t>(rank));
    }
    const auto place = std::lower_bound(state.hashes.begin(), state.hashes.end(), hash);
    if (place == state.hashes.end() || *place != hash) state.hashes.insert(place, hash);
    if (state.hashes.size() > most_hashes) use_registers(state);
  }

  static void raise(State& state, std::size_t index, std::uint8_t rank) {
    std::uint8_t& held = state.registers[index];
    if (rank <= held) return;
    --state.rank_counts[held];
    ++state.rank_counts[rank];
    held = rank;
  }

  static void use_registers(State& state) {
    state.registers.resize(register_count);
    state.rank_counts.resize(max_rank + 1);
    state.rank_counts[0] = register_count;
    for (const std::uint64_t hash : std::exchange(state.hashes, {})) add_hash(state, hash);
  }

  static void merge(State& into, const State& from) {
    for (const std::uint64_t hash : from.hashes) add_hash(into, hash);
    if (!from.registers.empty() && into.registers.empty()) use_registers(into);
    for (std::size_t index = 0; index < from.registers.size(); ++index) raise(into, index, from.registers[index]);
  }

  /// Ertl's estimator (2017), which needs no table of biases.
  static void emit(const State& state, Column& out) {
    if (state.registers.empty()) return out.push(static_cast<std::int64_t>(state.hashes.size()));
    constexpr auto registers = static_cast<double>(register_count);
    double weight = 0;
    for (int rank = max_rank; rank > 0; --rank) weight = (weight + state.rank_counts[rank]) / 2;
    double power = state.rank_counts[0] / registers;
    weight += registers * power;
    for (double factor = 1; power > 0 && power < 1; factor *= 2) weight += registers * factor * (power *= power);
    out.push(static_cast<std::int64_t>(std::llround(registers * registers / (2 * std::log(2.0)) / weight)));
  }
};

}  // namespace

void add_approximate_aggregates(BuiltinAggregates& functions) {
  functions.push_back({.info = {"APPROX_COUNT_DISTINCT", "APPROX_COUNT_DISTINCT(value)",
                                "The number of different values, in 16 KB: exact up to 2,048, then within about 1%."},
                       .resolve = [](std::span<DataType>) { return std::optional(DataType::bigint()); },
                       .make = [](const AccumulatorRequest&) { return accumulator_of(DistinctSketch{}); },
                       .never_null = true});
}

}  // namespace weir
