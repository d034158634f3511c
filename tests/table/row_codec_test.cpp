#include <doctest/doctest.h>

#include <weir/table/order.hpp>
#include <weir/table/row_codec.hpp>

#include "tests/support/random_values.hpp"

namespace weir {
namespace {

std::vector<DataType> some_types(Random& random, std::size_t count) {
  const std::vector<DataType> all = testing::types_of_every_shape();
  std::vector<DataType> types;
  while (types.size() < count) types.push_back(all[random.below(all.size())]);
  return types;
}

int compare_rows(const ColumnBatch& left, std::size_t a, const ColumnBatch& right, std::size_t b,
                 const std::vector<SortField>& fields) {
  for (const SortField& field : fields) {
    const ValueView x = left.column(field.column).at(a);
    const ValueView y = right.column(field.column).at(b);
    const int order = compare_stored<std::int64_t>(compare_values(x, y, left.column(field.column).type()), 0);
    if (order != 0) return (x.is_null() || y.is_null() ? !field.nulls_first : field.descending) ? -order : order;
  }
  return 0;
}

}  // namespace

TEST_CASE("packed rows decode to what was encoded, whole or a field at a time") {
  Random random(3);
  for (int round = 0; round < 60; ++round) {
    const RowCodec codec(some_types(random, random.below(12)));
    const ColumnBatch batch = testing::random_batch(random, codec.types(), 70);
    PackedRows packed;
    codec.encode(batch, packed);
    std::vector<std::string_view> rows;
    for (std::size_t row = 0; row < packed.size(); ++row) rows.push_back(packed[row]);
    rows.emplace_back();
    std::vector<Column> columns = make_columns(codec.types());
    codec.decode(rows, columns, round % 2 == 0 ? RowCodec::Strings::copy : RowCodec::Strings::view);
    const ColumnBatch decoded(std::move(columns), rows.size());
    for (std::size_t row = 0; row < batch.size(); ++row) {
      REQUIRE(decoded.row(row) == batch.row(row));
      REQUIRE(codec.decode(packed[row]) == batch.row(row));
      REQUIRE(codec.encode(batch.row(row)) == packed[row]);
      REQUIRE(codec.row_size(packed[row].data()) == packed[row].size());
    }
    CHECK(decoded.row(batch.size()) == std::vector<Value>(codec.types().size()));
  }
}

TEST_CASE("keys are equal exactly when their columns are not distinct, in whatever batch they come") {
  Random random(4);
  for (int round = 0; round < 80; ++round) {
    const std::vector<DataType> types = some_types(random, 2);
    const ColumnBatch batch = testing::random_batch(random, types, 40);
    KeyEncoder whole({0, 1});
    KeyEncoder single({0, 1});
    const auto keys = whole.encode(batch);
    for (std::uint32_t a = 0; a < batch.size(); ++a) {
      const RowKey alone = single.encode(batch.take({&a, 1}))[0];
      REQUIRE(alone.hash() == keys[a].hash());
      REQUIRE(from_bytes<RowKey>(to_bytes(alone)) == keys[a]);
      std::vector<Column> columns = make_columns(types);
      decode_key(alone, columns);
      REQUIRE(compare_rows(ColumnBatch(std::move(columns), 1), 0, batch, a, {{0}, {1}}) == 0);
      for (std::size_t b = 0; b < a; ++b)
        REQUIRE((alone == keys[b]) == (compare_rows(batch, a, batch, b, {{0}, {1}}) == 0));
    }
  }
}

TEST_CASE("the hash of a key does not change, since checkpoints are divided by it") {
  CHECK(RowKey("short").hash() == 610226981871271253U);
  CHECK(RowKey("a key that is too long to be inline").hash() == 2405113088815497648U);
}

TEST_CASE("sort keys order as their rows do") {
  Random random(5);
  for (int round = 0; round < 80; ++round) {
    const ColumnBatch batch = testing::random_batch(random, some_types(random, 2), 30);
    const std::vector<SortField> fields{{1, random.chance(0.5), random.chance(0.5)},
                                        {0, random.chance(0.5), random.chance(0.5)}};
    PackedRows keys;
    SortKeyEncoder(fields).encode(batch, keys);
    for (std::size_t a = 0; a < batch.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        REQUIRE(compare_stored<std::int64_t>(keys[a].compare(keys[b]), 0) == compare_rows(batch, a, batch, b, fields));
      }
    }
  }
}

}  // namespace weir
