#include <array>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <weir/connectors/formats/cell_parser.hpp>
#include <weir/connectors/formats/word_parsers.hpp>
#include <weir/core/random.hpp>

namespace weir::testing {
namespace {

/// Damages `text` now and then, and checks that a column's shortcut gives what the general parser gives.
void check_shortcut(CellParser& parser, std::string text, Random& random) {
  constexpr std::string_view noise = "0123456789-+.: TZe\xC3";
  if (random.chance(0.4)) text[random.below(text.size())] = noise[random.below(noise.size())];
  if (random.chance(0.2)) text.resize(random.below(text.size() + 1));
  const std::string padding(word_padding, noise[random.below(noise.size())]);
  const std::string padded = padding + text + padding;
  const std::string_view cell = std::string_view(padded).substr(word_padding, text.size());
  std::vector<std::uint32_t> failed;
  const Column column = parser.parse({&cell, 1, 1}, failed);
  const auto general = parser.parse_one(text);
  CAPTURE(text);
  CAPTURE(parser.type().name());
  REQUIRE(failed.empty() == general.has_value());
  REQUIRE(column.value(0) == Value(general.value_or(ValueView())));
}

}  // namespace

TEST_CASE("the shortcuts for numbers agree with the general parsers") {
  Random random(4);
  const CellSyntax syntax;
  for (const DataType& type : {DataType::tinyint(), DataType::bigint(), DataType::decimal(7, 2),
                               DataType::decimal(18, 9), DataType::float64()}) {
    CellParser parser(type, syntax);
    for (int round = 0; round < 4000; ++round) {
      std::string text = fmt::format("{}{}", random.chance(0.3) ? "-" : "", random.next() >> random.between(1, 63));
      if (!type.is_integer()) text.insert(random.between(1, static_cast<std::int64_t>(text.size())), ".");
      check_shortcut(parser, text, random);
    }
  }
}

TEST_CASE("the shortcuts for dates and timestamps agree with the general parsers") {
  Random random(5);
  const CellSyntax syntax;
  for (const DataType& type : {DataType::date(), DataType::timestamp(0), DataType::timestamp(2), DataType::timestamp(6),
                               DataType::timestamp_ltz(3)}) {
    CellParser parser(type, syntax);
    for (int round = 0; round < 4000; ++round) {
      const Moment moment{random.between(-20'000'000'000, 20'000'000'000), random.between(0, 999'999'999)};
      std::array<char, max_scalar_text> text{};
      char* end = write_timestamp(text.data(), moment, static_cast<int>(random.below(8)));
      check_shortcut(parser, {text.data(), type.is(TypeKind::date) ? text.data() + 10 : end}, random);
    }
  }
}

}  // namespace weir::testing
