#include <algorithm>

#include <fmt/format.h>

#include <weir/core/spelling.hpp>
#include <weir/core/units.hpp>
#include <weir/sql/binder/state_ttl_hints.hpp>

namespace weir::binding {
namespace {

std::string name_in_hints(const ast::Table& table) {
  if (table.alias) return table.alias->text;
  const auto* named = std::get_if<ast::NamedTable>(&table.form);
  return named != nullptr ? named->path.parts.back().text : "";
}

void collect_hint_names(const ast::Table& table, std::vector<std::string>& names) {
  const auto* pairing = std::get_if<ast::JoinTable>(&table.form);
  if (pairing == nullptr) return names.push_back(name_in_hints(table));
  collect_hint_names(*pairing->left, names);
  collect_hint_names(*pairing->right, names);
}

}  // namespace

HintedTtls::HintedTtls(const ast::Select& select) {
  std::vector<std::string> names;
  if (select.from && !select.hints.empty()) collect_hint_names(*select.from, names);
  for (const ast::Hint& hint : select.hints) {
    if (hint.name.text != "STATE_TTL") continue;
    for (const auto& [table, value] : hint.options) {
      if (std::find(names.begin(), names.end(), table.text) == names.end()) {
        throw Mistake(table.span, fmt::format("STATE_TTL names '{}', which is not in FROM.{}", table.text,
                                              did_you_mean(table.text, names)));
      }
      const std::optional<Duration> ttl = parse_duration(value);
      if (!ttl) throw Mistake(table.span, fmt::format("STATE_TTL needs a duration such as '2 h', not '{}'.", value));
      ttls_[table.text] = *ttl;
    }
  }
}

logical::StateTtlHints HintedTtls::of(const std::vector<const ast::Table*>& inputs) const {
  logical::StateTtlHints hints;
  for (std::size_t i = 0; i < inputs.size() && !ttls_.empty(); ++i) {
    const auto found = ttls_.find(name_in_hints(*inputs[i]));
    if (found == ttls_.end()) continue;
    hints.resize(inputs.size());
    hints[i] = found->second;
  }
  return hints;
}

}  // namespace weir::binding
