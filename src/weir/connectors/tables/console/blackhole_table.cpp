#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <weir/checkpoint/operator_state.hpp>
#include <weir/connectors/tables/connector_support.hpp>
#include <weir/connectors/tables/console/console_tables.hpp>
#include <weir/core/serde.hpp>
#include <weir/table/column_batch.hpp>
#include <weir/table/nested.hpp>

namespace weir {
namespace {

class Blackhole final : public Operator {
 public:
  Work process(int /*input*/, BatchPtr /*batch*/) override { return {}; }
};

/// A retraction takes away what its row added, so only the final table counts.
struct TableDigest {
  std::int64_t rows = 0;
  std::uint64_t sum = 0;
};

TableDigest total_of(const std::vector<TableDigest>& digests) {
  TableDigest total;
  for (const TableDigest& digest : digests) total = {total.rows + digest.rows, total.sum + digest.sum};
  return total;
}

/// Hands over its digest on finishing. The committer gets all subtasks' and prints one line.
class DigestingBlackhole final : public Operator {
 public:
  void open() override { digests_ = &context().state().list<TableDigest>("digests"); }

  Work process(int /*input*/, BatchPtr rows) override {
    const auto& batch = static_cast<const ColumnBatch&>(*rows);
    if (digests_->empty()) digests_->emplace_back();
    TableDigest& digest = digests_->front();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      packed_.clear();
      for (const ColumnPtr& column : batch.columns()) append_element(packed_, column->at(row));
      const int sign = is_retraction(batch.kind(row)) ? -1 : 1;
      digest.rows += sign;
      digest.sum += static_cast<std::uint64_t>(sign) * checksum(packed_);
    }
    return {};
  }

  Work finish() override {
    context().add_committable(
        to_bytes(std::pair(context().subtask().attempt_id, total_of(std::exchange(*digests_, {})))), [] {});
    return {};
  }

 private:
  std::vector<TableDigest>* digests_ = nullptr;
  std::string packed_;
};

class DigestPrinter final : public Committer {
 public:
  explicit DigestPrinter(std::string table) : table_(std::move(table)) {}

  void commit(const std::vector<Bytes>& committables, bool input_ended) override {
    for (const Bytes& committable : committables) {
      auto [id, digest] = from_bytes<std::pair<std::string, TableDigest>>(committable);
      if (attempts_.insert(std::move(id)).second) digests_.push_back(digest);
    }
    if (!input_ended) return;
    const TableDigest total = total_of(digests_);
    fmt::print("{}: {} rows, digest {:016x}\n", table_, total.rows, total.sum);
  }

 private:
  std::string table_;
  std::vector<TableDigest> digests_;
  std::set<std::string> attempts_;  ///< That made them, since a commit may be repeated.
};

}  // namespace

TableSink open_blackhole_sink(const CatalogTablePtr& table, const WriteRequest& request,
                              const TableContext& /*context*/) {
  const OptionReader options = options_of(*table);
  TableSink sink{.accepts_changes = true};
  if (options.boolean("digest")) {
    sink.logic.make = [] { return std::make_unique<DigestingBlackhole>(); };
    sink.logic.make_committer = [name = table->name.object](auto&&...) {
      return std::make_unique<DigestPrinter>(name);
    };
  } else {
    sink.ignores_update_before = true;
    sink.logic.make = [] { return std::make_unique<Blackhole>(); };
  }
  options.reject_unknown();
  refuse_overwrite(request, options);
  return sink;
}

}  // namespace weir
