#include <algorithm>
#include <array>
#include <string>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>
#include <re2/re2.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/regex.hpp>
#include <weir/table/utf8.hpp>

namespace weir {
namespace {

constexpr std::size_t longest_backtracked_text = 2048;
constexpr std::uint32_t quick_step_budget = 10'000;
constexpr std::uint32_t last_step_budget = 20'000'000;

/// Java's `\p{Name}` as the members of a character class.
std::string property_members(std::string_view name, bool negated) {
  constexpr std::array<std::string_view, 13> posix{"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                                   "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};
  if (std::find(posix.begin(), posix.end(), name) != posix.end()) {
    std::string lower(name);
    for (char& c : lower) c |= 0x20;
    return fmt::format("[:{}{}:]", negated ? "^" : "", lower);
  }
  if (name.starts_with("In") || name.starts_with("java")) {
    throw DataError(fmt::format("\\p{{{}}} is not supported in a regular expression. Use a script or a range.", name));
  }
  if (name.starts_with("Is")) name.remove_prefix(2);
  return fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name == "Alphabetic" || name == "Letter" ? "L" : name);
}

/// Appends the escape that `pattern` starts with, and gives its size.
std::size_t translate_escape(std::string& out, std::string_view pattern, bool in_class) {
  if (pattern.starts_with("\\u") && pattern.size() >= 6) {
    out += fmt::format("\\x{{{}}}", pattern.substr(2, 4));
    return 6;
  }
  if (const std::size_t end =
          pattern.starts_with("\\p{") || pattern.starts_with("\\P{") ? pattern.find('}') : pattern.npos;
      end != pattern.npos) {
    const std::string members = property_members(pattern.substr(3, end - 3), pattern[1] == 'P');
    out += in_class ? members : "[" + members + "]";
    return end + 1;
  }
  const std::string_view escape =
      pattern.substr(0, pattern.starts_with("\\Q") ? std::min(pattern.find("\\E"), pattern.size()) + 2 : 2);
  out += escape;
  return escape.size();
}

/// Java's syntax in the form that both libraries read.
std::string portable_pattern(std::string_view java) {
  std::string out;
  int class_depth = 0;
  for (std::string_view rest = java; !rest.empty();) {
    std::size_t size = 1;
    if (rest[0] == '\\') {
      size = translate_escape(out, rest, class_depth > 0);
    } else if (class_depth > 0 && (rest.starts_with("&&") || rest.starts_with("[^"))) {
      throw DataError(fmt::format(
          "the regular expression '{}' intersects or negates classes within a class, which is not supported", java));
    } else if (class_depth > 0 && (rest[0] == '[' || rest[0] == ']')) {
      class_depth += rest[0] == '[' ? 1 : -1;  // A class within a class only adds its members.
      if (class_depth == 0) out += ']';
    } else if (class_depth > 0 && rest[0] == '-' && out.size() >= 2 && out[out.size() - 2] == '\\' &&
               std::string_view("dswDSW").find(out.back()) != rest.npos) {
      out += "\\-";
    } else if (rest[0] == '[') {
      class_depth = 1;
      size = rest.starts_with("[^]") ? 3 : rest.starts_with("[]") ? 2 : 1;
      out += rest.substr(0, size);
    } else if (class_depth == 0 && rest.starts_with("(?<") && !rest.starts_with("(?<=") && !rest.starts_with("(?<!")) {
      out += "(?P";
      size = 2;
    } else {
      out += rest[0];
    }
    rest.remove_prefix(size);
  }
  return out;
}

}  // namespace

struct Regex::Engines {
  template <auto release>
  struct Releaser {
    void operator()(auto* handle) const { release(handle); }
  };

  std::string pattern;
  std::unique_ptr<pcre2_code, Releaser<pcre2_code_free>> code;
  std::unique_ptr<pcre2_match_data, Releaser<pcre2_match_data_free>> match;
  std::unique_ptr<pcre2_match_context, Releaser<pcre2_match_context_free>> limits;
  const PCRE2_SIZE* offsets = nullptr;
  bool machine_code = false;
  std::unique_ptr<RE2> linear;
  std::vector<re2::StringPiece> pieces;

  int backtrack(std::string_view text, std::size_t from, bool last_resort) const {
    const auto* subject = reinterpret_cast<PCRE2_SPTR>(text.data());
    if (machine_code && !last_resort)
      return pcre2_jit_match(code.get(), subject, text.size(), from, 0, match.get(), limits.get());
    // The interpreter keeps its stack on the heap.
    pcre2_set_match_limit(limits.get(), last_resort ? last_step_budget : quick_step_budget);
    const int result = pcre2_match(code.get(), subject, text.size(), from, PCRE2_NO_JIT, match.get(), limits.get());
    pcre2_set_match_limit(limits.get(), quick_step_budget);
    return result;
  }

  bool has_linear() {
    if (!linear) linear = std::make_unique<RE2>(pattern, RE2::Quiet);
    return linear->ok();
  }
};

Regex::Regex(std::string_view pattern) : engines_(std::make_shared<Engines>()) {
  Engines& engines = *engines_;
  engines.pattern = portable_pattern(pattern);
  const std::string source = "(*ANYCRLF)" + engines.pattern;
  int error = 0;
  PCRE2_SIZE at = 0;
  engines.code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                   PCRE2_MATCH_INVALID_UTF | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &error, &at,
                                   nullptr));
  if (error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH || error == PCRE2_ERROR_PATTERN_TOO_LARGE ||
      error == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP) {
    throw DataError(fmt::format(
        "the regular expression '{}' is too large, or looks behind by a varying length, which is not supported",
        first_characters(pattern, 200)));
  }
  if (!engines.code) return;
  engines.machine_code = pcre2_jit_compile(engines.code.get(), PCRE2_JIT_COMPLETE) == 0;
  engines.match.reset(pcre2_match_data_create_from_pattern(engines.code.get(), nullptr));
  engines.offsets = pcre2_get_ovector_pointer(engines.match.get());
  engines.limits.reset(pcre2_match_context_create(nullptr));
  pcre2_set_match_limit(engines.limits.get(), quick_step_budget);
  pcre2_set_heap_limit(engines.limits.get(), 256 << 10);  // In kB.
  groups_.resize(pcre2_get_ovector_count(engines.match.get()));
}

bool Regex::is_valid() const { return !groups_.empty(); }

bool Regex::find(std::string_view text, std::size_t from) {
  if (!is_valid()) return false;
  if (text.data() == nullptr) text = "";
  // In Java, `$` also matches before a final line break; not so in RE2.
  const bool long_text = text.size() > longest_backtracked_text;
  if (long_text && (text.back() != '\n' || engines_->pattern.find('$') == std::string::npos) && engines_->has_linear())
    return find_linearly(text, from);
  int result = engines_->backtrack(text, from, false);
  if (result < PCRE2_ERROR_NOMATCH) [[unlikely]] {
    if (engines_->has_linear()) return find_linearly(text, from);
    result = engines_->backtrack(text, from, true);
  }
  if (result < PCRE2_ERROR_NOMATCH) {
    throw DataError(
        fmt::format("the regular expression '{}' needs too much backtracking. Write it without "
                    "backreferences, lookaround or possessive quantifiers.",
                    engines_->pattern));
  }
  for (std::size_t i = 0; result > 0 && i < groups_.size(); ++i) {
    const PCRE2_SIZE start = engines_->offsets[2 * i];
    groups_[i].reset();
    if (i < static_cast<std::size_t>(result) && start != PCRE2_UNSET)
      groups_[i].emplace(text.data() + start, engines_->offsets[2 * i + 1] - start);
  }
  return result > 0;
}

bool Regex::find_linearly(std::string_view text, std::size_t from) {
  std::vector<re2::StringPiece>& pieces = engines_->pieces;
  pieces.resize(groups_.size());
  if (!engines_->linear->Match(text, from, text.size(), RE2::UNANCHORED, pieces.data(),
                               static_cast<int>(pieces.size())))
    return false;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    groups_[i].reset();
    if (pieces[i].data() != nullptr) groups_[i].emplace(pieces[i].data(), pieces[i].size());
  }
  return true;
}

std::size_t Regex::after_match(std::string_view text) const {
  if (text.empty()) return 1;
  const std::string_view match = *group(0);
  const std::size_t end = match.data() + match.size() - text.data();
  return match.empty() ? end + std::max<std::size_t>(skip_characters(text.substr(end), 1), 1) : end;
}

}  // namespace weir
