#include <array>
#include <limits>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <weir/core/random.hpp>

#include "tests/connectors/table_fixture.hpp"

namespace weir::testing {
namespace {

Schema items() { return {{"id", DataType::integer()}, {"name", DataType::string()}}; }

}  // namespace

TEST_CASE("JSON as people save it gives the rows of JSON lines") {
  for (const char* text : {
           "{\"id\":1,\"name\":\"a}\"}\n{\"name\":\"b\",\"id\":2}",
           "\xEF\xBB\xBF{\"id\":1,\"name\":\"a}\"}\r\n\r\n  {\"i\\u0064\": \"2\", \"name\": \"\\u0062\"} \r\n",
           "[{\"id\":1,\"name\":\"a}\"},{\"id\":2,\"name\":\"b\"}]",
           "[\n  {\n    \"id\": 1,\n    \"name\": \"a}\"\n  },\n  {\"id\": 2, \"name\": \"b\", \"x\": [{}]}\n]\n",
           "{\n  \"id\": 1,\n  \"name\": \"a}\"\n}\n{\n  \"id\": 2,\n  \"name\": \"b\"\n}\n",
           "[{\"id\":1,\"name\":\"a}\"}]\n{\"id\":2,\"name\":\"b\"}\n",
           "{\"id\":1,\"name\":\"a}\"}{\"id\":2,\"name\":\"b\"}",
           "{\"id\":1,\"name\":\"a}\"},\n{\"id\":2,\"name\":\"b\"},\n",
       }) {
    CAPTURE(text);
    TableFixture t(items(), {{"format", "json"}});
    CHECK(t.read(text) == Lines{"1|a}", "2|b"});
    t.reopens = true;
    t.batch_rows = 1;
    CHECK(t.read(text) == Lines{"1|a}", "2|b"});
  }
}

TEST_CASE("a bad JSON record is named by file, line, column and value") {
  TableFixture t(items(), {{"format", "json"}});
  CHECK(mentions(t.error_of("{\"id\":1}\n{\"id\":2}\n{\"id\":1.5}\n"),
                 "'/data', line 3, column 'id': '1.5' is not a valid INT"));
  CHECK(mentions(t.error_of("{\"id\":1}\n{\"id\":\n"), "line 2: '{\"id\":' is not a valid JSON object"));
  CHECK(mentions(t.error_of("{\"id\":1}\n{\"id\":2} {\"id\":3}\n"), "line 2"));
  CHECK(mentions(t.error_of("{\"name\":oops}\n"), "'oops' is not valid JSON"));
  CHECK(mentions(t.error_of("{\"name\":\"\xE9\"}\n"), "not UTF-8"));
  t.reopens = true;
  t.batch_rows = 1;
  CHECK(mentions(t.error_of("[{\"id\":1},\n{\"id\":2}\n"), "cut short"));
  CHECK(mentions(t.error_of("{\"name\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}\n"),
                 "nested more than"));
}

TEST_CASE("a JSON line reads the same whether or not its neighbours share its shape") {
  Random random(6);
  const std::array values{"1",    "-25",     "123456789012", "1.5e3", "null",      "true",
                          "\"\"", "\"é, \"", "\"a\\\"b\"",   "[1]",   "{\"id\":3}"};
  constexpr std::string_view noise = "\"\\,:{}[] \t1n\xC3";
  for (int round = 0; round < 60; ++round) {
    std::string text = "{}\n";
    for (int line = 0; line < 150; ++line) {
      const auto value = [&] {
        return random.chance(0.1) ? fmt::format("\"{:x<{}}\"", "", random.below(400))
                                  : values[random.below(round % 2 == 0 ? 8 : 11)];
      };
      std::string record = fmt::format(R"({{"id": {},"a rather long key":{}, "name":{}}})", value(), value(), value());
      if (random.chance(0.2)) record[random.below(record.size())] = noise[random.below(noise.size())];
      text += record + (round % 3 == 0 ? "\r\n" : "\n");
    }
    const CatalogOptions options{
        {"format", "json"}, {"json.ignore-parse-errors", "true"}, {"source.split.min-size", "1"}};
    TableFixture together(items(), options);
    together.parallelism = 1 + round % 4;
    TableFixture alone(items(), options);
    alone.reopens = true;
    alone.batch_rows = 1;
    REQUIRE(together.read(text) == alone.read(text));
    REQUIRE(together.subtask.counters == alone.subtask.counters);
  }
}

TEST_CASE("what the JSON writer writes, the reader reads back") {
  const DataType row = DataType::row({{"b", DataType::bytes()}, {"xs", DataType::array(DataType::float64())}});
  TableFixture t({{"s", DataType::string()}, {"m", DataType::map(DataType::string(), row)}}, {{"format", "json"}});
  const Value inner = Value::nested(
      {Value("\x01"), Value::nested({Value(1.5), Value(), Value(std::numeric_limits<double>::infinity())})});
  t.write({{Value("a long \"text\"\\\x01\n,"), Value::nested({Value("k,"), inner})}, {Value(), Value::nested({})}});
  CHECK(t.read() == Lines{"a long \"text\"\\\x01\n,|{k,=(x'01', [1.5, NULL, Infinity])}", "NULL|{}"});
}

TEST_CASE("Debezium events become a changelog, and a bad one adds no half") {
  TableFixture t(items(), {{"format", "debezium-json"}, {"debezium-json.ignore-parse-errors", "true"}});
  CHECK(t.read(R"({"op":"c","after":{"id":1,"name":"a"}}
null
{"after":{"id":1,"name":"b"},"before":{"id":1,"name":"a"},"source":{"op":"x"},"op":"u","ts_ms":1}
{"before":{"id":1},"after":null,"op":"u"}
{"before":{"id":1},"op":"d"}
)") == Lines{"+I|1|a", "-U|1|a", "+U|1|b", "-D|1|NULL"});
  CHECK(t.subtask.counters["numRecordsSkipped"] == 1);
  CHECK(t.source()->parallelism() == 1);

  t.table.options["path"] = "/changes";
  t.write({{Value(1), Value("a")}, {Value(1), Value("a")}}, {}, {RowKind::update_after, RowKind::update_before});
  CHECK(t.read() == Lines{"+I|1|a", "-D|1|a"});
}

}  // namespace weir::testing
