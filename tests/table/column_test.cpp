#include <doctest/doctest.h>

#include <weir/table/column_batch.hpp>

#include "tests/support/random_values.hpp"

namespace weir {

TEST_CASE("appended rows keep their values, NULLs and kinds after their batches are gone") {
  Random random(1);
  const std::vector<DataType> types = testing::types_of_every_shape();
  const BatchPtr gathered = ColumnBatch(make_columns(types), 0).empty_like(4);
  std::vector<std::pair<RowKind, std::vector<Value>>> expected;
  for (int round = 0; round < 20; ++round) {
    ColumnBatch batch = testing::random_batch(random, types, random.below(150));
    if (round % 3 == 1) batch.set_kinds(std::vector(batch.size(), RowKind::remove));
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < batch.size(); row += random.between(1, 3)) {
      rows.push_back(row);
      expected.emplace_back(batch.kind(row), batch.row(row));
    }
    gathered->append(batch, rows);
  }

  ByteWriter spilled;
  gathered->write(spilled);
  ByteReader reader(spilled.view());
  const BatchPtr read_back = gathered->read(reader);
  for (const Batch* result : {gathered.get(), read_back.get()}) {
    const auto& batch = static_cast<const ColumnBatch&>(*result);
    REQUIRE(batch.size() == expected.size());
    for (std::size_t row = 0; row < batch.size(); ++row)
      CHECK((std::pair(batch.kind(row), batch.row(row)) == expected[row]));
  }
}

TEST_CASE("appending to a batch does not change a copy of it") {
  Random random(2);
  ColumnBatch batch = testing::random_batch(random, {DataType::string()}, 3);
  const ColumnBatch copy = batch;
  batch.append_rows(copy, std::vector<std::uint32_t>{2, 0});
  CHECK(copy.column(0).size() == 3);
  CHECK(batch.row(3) == copy.row(2));
}

TEST_CASE("rows added after a column has shrunk are not NULL") {
  Column column = Column::constant(DataType::integer(), {}, 130);
  column.resize(65);
  column.resize(130);
  CHECK(column.is_null(64));
  CHECK_FALSE(column.is_null(65));
  CHECK_FALSE(column.is_null(129));
}

TEST_CASE("a compacted column lets go of the buffer that it viewed") {
  auto buffer = std::make_shared<std::string>("a large block of input");
  Column column(DataType::string());
  column.retain(buffer);
  column.push(std::string_view(*buffer).substr(2, 5));
  column.compact();
  CHECK(buffer.use_count() == 1);
  buffer.reset();
  CHECK(column.value(0) == Value("large"));
}

TEST_CASE("gathering from the same few columns again and again retains each buffer a bounded number of times") {
  const std::shared_ptr<int> buffers[] = {std::make_shared<int>(), std::make_shared<int>()};
  std::vector<Column> sources(2, Column(DataType::string(), 1));
  for (int i = 0; i < 2; ++i) sources[i].retain(buffers[i]);
  Column gathered(DataType::string());
  for (int i = 0; i < 1000; ++i) gathered.append(sources[i % 2]);
  CHECK(buffers[0].use_count() < 10);
}

}  // namespace weir
