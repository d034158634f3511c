// SQL inside a C++ program: a DataStream becomes a table, a query calls C++ functions, and its result is a DataStream
// again.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weir/sql.hpp>
#include <weir/weir.hpp>

#include "../example.hpp"

namespace weir::examples {
namespace {

struct Review {
  std::string text;
  int stars = 0;
  int votes = 0;
  static constexpr std::array field_names{"text", "stars", "votes"};
};

struct Verdict {
  std::string word;
  double rating = 0;
};

/// An aggregate function is a struct that holds its own state.
struct WeightedMean {
  std::int64_t total = 0;
  std::int64_t weights = 0;

  void accumulate(int value, int weight) {
    total += std::int64_t{value} * weight;
    weights += weight;
  }
  [[nodiscard]] std::optional<double> result() const {
    if (weights == 0) return std::nullopt;
    return static_cast<double>(total) / static_cast<double>(weights);
  }
};

}  // namespace

void embedded_sql(Environment& env, const Arguments& /*arguments*/) {
  TableEnvironment tables;
  tables.create_function("is_telling", [](std::string_view word) { return word.size() > 3; });
  tables.create_table_function("words_of", [](std::string_view text, RowCollector<std::string_view>& out) {
    for (const std::string_view word : split_words(text)) out.collect(word);
  });
  tables.create_aggregate_function<WeightedMean>("weighted_mean");
  tables.create_temporary_view(
      "reviews", env.from_elements<Review>(
                     {{"good tea and slow service", 4, 3}, {"cold tea", 1, 1}, {"good cake but slow", 3, 1}}));

  tables
      .to_data_stream<Change<Verdict>>(env, R"(
        SELECT word, weighted_mean(stars, votes)
        FROM reviews, LATERAL TABLE(words_of(text)) AS w (word)
        WHERE is_telling(word)
        GROUP BY word)")
      .print([](const Change<Verdict>& change, Line& line) {
        line << to_string(change.kind) << ' ' << change.row.word << ' ' << change.row.rating;
      });
}

}  // namespace weir::examples
