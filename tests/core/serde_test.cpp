#include <cmath>
#include <map>
#include <set>
#include <vector>

#include <doctest/doctest.h>

#include <weir/core/keys.hpp>
#include <weir/core/random.hpp>
#include <weir/core/record_batch.hpp>

namespace weir {
namespace {

struct Address {
  std::string town;
  std::optional<int> number;
  bool operator==(const Address&) const = default;
};

struct Customer {
  std::int64_t id = 0;
  Address address;
  std::vector<double> amounts;
  std::map<std::string, std::set<int>> tags;
  std::variant<int, std::string> note;
  Duration patience{0};
  bool operator==(const Customer&) const = default;
};

struct NamedPoint {
  int x = 0;
  float y = 0;
  static constexpr std::array field_names{"x", "y"};
};

const Customer customer{7, {"Écluse", 12}, {1.5, -2}, {{"a", {1, 2}}, {"", {}}}, "late", Duration(90)};

TEST_CASE("a plain struct is stored and read back without any code of its own") {
  CHECK(from_bytes<Customer>(to_bytes(customer)) == customer);
  CHECK(from_bytes<Customer>(to_bytes(Customer{})) == Customer{});
}

TEST_CASE("stored bytes that are cut short anywhere are refused") {
  const Bytes whole = to_bytes(customer);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_THROWS_AS(std::ignore = from_bytes<Customer>(std::string_view(whole).substr(0, length)), RestoreError);
  }
}

TEST_CASE("a layout gives the fields' types, and their names where the struct has them") {
  CHECK(Serde<Address>::layout() == "{string, optional<int32>}");
  CHECK(Serde<NamedPoint>::layout() == "{x: int32, y: float32}");
}

TEST_CASE("types that point at memory cannot be stored") {
  CHECK_FALSE(Serializable<std::string_view>);
  CHECK_FALSE(Serializable<int*>);
  CHECK_FALSE(Serializable<std::pair<int, const char*>>);
}

TEST_CASE("keys are equal when their stored bytes are") {
  CHECK(keys_equal(std::nan(""), std::nan("")));
  CHECK_FALSE(keys_equal(0.0, -0.0));
  CHECK(keys_equal(customer, Customer(customer)));
  CHECK(hash_key(customer) == hash_key(Customer(customer)));
  CHECK_FALSE(keys_equal(Address{"a", 1}, Address{"a", std::nullopt}));
}

TEST_CASE("texts that differ in any one byte are different keys") {
  for (std::size_t length = 1; length < 40; ++length) {
    const std::string text(length, 'x');
    CHECK(keys_equal(text, std::string(length, 'x')));
    CHECK(hash_key(text) != hash_key(text + 'x'));
    for (std::size_t at = 0; at < length; ++at) {
      std::string changed = text;
      changed[at] = 'y';
      CHECK_FALSE(keys_equal(text, changed));
      CHECK(hash_key(text) != hash_key(changed));
    }
  }
}

TEST_CASE("every key group belongs to the one subtask whose range holds it") {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const auto groups = static_cast<int>(random.between(1, 300));
    const auto parallelism = static_cast<int>(random.between(1, groups));
    int covered = 0;
    for (int subtask = 0; subtask < parallelism; ++subtask) {
      const auto range = KeyGroupRange::of_subtask(subtask, parallelism, groups);
      REQUIRE(range.first == covered);
      REQUIRE(subtask_of_key_group(range.first, parallelism, groups) == subtask);
      REQUIRE(subtask_of_key_group(range.last, parallelism, groups) == subtask);
      covered += range.size();
    }
    REQUIRE(covered == groups);
  }
}

TEST_CASE("rows with and without timestamps can share a batch") {
  RecordBatch<int> untimed;
  untimed.records = {1, 2};
  RecordBatch<int> timed;
  timed.records = {3};
  timed.timestamps = {30};
  RecordBatch<int> mixed;
  mixed.append(untimed, std::vector<std::uint32_t>{0});
  mixed.append(timed, std::vector<std::uint32_t>{0});
  mixed.append(untimed, std::vector<std::uint32_t>{1});
  CHECK(mixed.records == std::vector{1, 3, 2});
  CHECK(mixed.timestamps == std::vector<Timestamp>{min_timestamp, 30, min_timestamp});
}

}  // namespace
}  // namespace weir
