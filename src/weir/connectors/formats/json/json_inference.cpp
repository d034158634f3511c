#include <map>
#include <string>
#include <vector>

#include <simdjson.h>

#include <weir/connectors/formats/json/json_format.hpp>
#include <weir/connectors/formats/json/json_framing.hpp>
#include <weir/connectors/formats/type_guess.hpp>

namespace weir {
namespace {

/// What has been seen at one place in the records. Where the kinds are mixed, it is text, which holds any JSON.
class JsonGuess {
 public:
  void observe(simdjson::ondemand::value value, const Notation& notation, int depth) {
    using simdjson::ondemand::json_type;
    constexpr int max_depth = 16;
    const json_type type = value.type();
    if (type == json_type::null) return;
    if (depth > max_depth || (type != json_type::object && type != json_type::array)) {
      has_scalars_ = true;
      if (type == json_type::string) return scalar_.observe_quoted(value.get_string().value(), notation);
      return scalar_.observe(value.raw_json_token(), {});
    }
    if (type == json_type::object) return observe_object(value.get_object(), notation, depth);
    element_.resize(1);
    for (simdjson::ondemand::value element : value.get_array()) element_[0].observe(element, notation, depth + 1);
  }

  void observe_object(simdjson::ondemand::object object, const Notation& notation, int depth) {
    for (simdjson::ondemand::field field : object) {
      const auto [place, is_new] = index_.try_emplace(std::string(field.unescaped_key().value()), members_.size());
      if (is_new) members_.emplace_back();
      members_[place->second].observe(field.value(), notation, depth + 1);
    }
  }

  void warn_if_doubtful(std::string_view path) const {
    for (const auto& [name, index] : index_) members_[index].scalar_.warn_if_doubtful(path, name);
  }

  /// In the order in which they first appeared.
  [[nodiscard]] Schema fields() const {
    Schema fields(members_.size());
    for (const auto& [name, index] : index_) fields[index] = {name, members_[index].type()};
    return fields;
  }

 private:
  [[nodiscard]] DataType type() const {
    constexpr std::size_t widest_row = 200;  // Beyond that, the keys are data.
    if (int{has_scalars_} + int{!element_.empty()} + int{!members_.empty()} > 1) return DataType::string();
    if (!element_.empty()) return DataType::array(element_[0].type());
    if (members_.size() > widest_row) return DataType::map(DataType::string(), DataType::string());
    return members_.empty() ? scalar_.type() : DataType::row(fields());
  }

  bool has_scalars_ = false;
  TypeGuess scalar_;
  std::vector<JsonGuess> element_;
  std::vector<JsonGuess> members_;
  std::map<std::string, std::size_t> index_;
};

}  // namespace

Schema infer_json_schema(const OptionReader& options, BlockReader& file, CatalogOptions& settled) {
  const Notation notation(options, "json");
  const JsonLayout layout = read_json_layout(file);
  read_inference_sample(file);
  std::string_view rest = file.block().text;
  JsonGuess guess;
  simdjson::ondemand::parser parser;
  for (std::size_t count = 0; count < inference_records; ++count) {
    const auto record = take_json_record(rest, layout, file.block().is_last);
    if (!record) {
      if (count > 0 || file.block().is_last) break;
      file.read_more();
      return infer_json_schema(options, file, settled);
    }
    if (!record->starts_with('{') || !record->ends_with('}')) continue;
    try {
      simdjson::ondemand::document document = parser.iterate(*record, record->size() + Block::padding);
      guess.observe_object(document.get_object(), notation, 0);
    } catch (const simdjson::simdjson_error&) {
      continue;  // Reading the table reports it, with its line.
    }
  }
  guess.warn_if_doubtful(file.path());
  settled.try_emplace("json.fail-on-unknown-field", "true");
  return guess.fields();
}

}  // namespace weir
