#include <algorithm>

#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/runtime/patterns/matcher.hpp>

namespace weir {
namespace {

/// The end of the partition's rows if there is none.
std::size_t earliest_start(const MatchPartition& partition, const std::vector<MatchPath>& paths) {
  std::size_t earliest = partition.rows.size();
  for (const MatchPath& path : paths) earliest = std::min(earliest, path.start);
  return earliest;
}

auto first_from(std::vector<MatchPath>& by_start, std::size_t start) {
  return std::partition_point(by_start.begin(), by_start.end(),
                              [start](const MatchPath& path) { return path.start < start; });
}

/// The path with its last row given to the next variable instead.
MatchRef passed_on(MatchRef match) {
  const std::uint32_t end = match.path.ends.back()--;
  match.path.ends.push_back(end);
  return match;
}

}  // namespace

bool is_greedy(const PatternVariable& variable) {
  return !variable.reluctant && variable.max != variable.min && variable.max != 1;
}

Matcher::Matcher(const MatchSpec& spec, const EvaluationContext& context)
    : spec_(spec),
      terms_(spec, context),
      first_ending_variable_(spec.pattern.size() - 1),
      attempts_(spec.pattern.size()) {
  for (std::size_t variable = 0; variable < spec.pattern.size(); ++variable) {
    conditions_.emplace_back(spec, variable, context);
  }
  for (std::size_t& first = first_ending_variable_; first > 0; --first) {
    if (spec.pattern[first].min > 0 || is_greedy(spec.pattern[first - 1])) break;
  }
}

void Matcher::begin_batch(const ColumnBatch& rows) {
  for (MatchCondition& condition : conditions_) condition.begin_batch(rows);
}

void Matcher::advance(std::span<const Arrival> arrivals, std::vector<MatchRef>& found) {
  for (const Arrival& arrival : arrivals) {
    MatchPartition& partition = *arrival.partition;
    time_out(partition, arrival.time, arrival.row, found);
    partition.partial.push_back({partition.rows.size(), {0}});
    partition.rows.push_back({arrival.time, std::string(arrival.packed)});
    for (MatchPath& path : partition.partial) {
      ++path.ends.back();
      attempt({&partition, std::move(path), arrival.row});
    }
    partition.partial.clear();
  }
  for (std::size_t variable = 0; variable < attempts_.size(); ++variable) try_variable(variable);
  for (const Arrival& arrival : arrivals) release(*arrival.partition, arrival.row, found);
}

void Matcher::attempt(MatchRef match) {
  for (std::size_t variable = match.path.variable(); variable < attempts_.size(); ++variable) {
    const PatternVariable& step = spec_.pattern[variable];
    if (!step.max || match.path.repetitions() <= *step.max || is_greedy(step)) {
      return attempts_[variable].push_back(std::move(match));
    }
    match = passed_on(std::move(match));
  }
}

void Matcher::try_variable(std::size_t variable) {
  const PatternVariable& step = spec_.pattern[variable];
  std::vector<MatchRef>& attempts = attempts_[variable];
  conditions_[variable].test(attempts, terms_, holds_);
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const std::size_t repetitions = attempts[i].path.repetitions();
    if (holds_[i] && (!step.max || repetitions <= *step.max)) accept(attempts[i]);
    if (repetitions > step.min && !(holds_[i] && is_greedy(step))) attempt(passed_on(std::move(attempts[i])));
  }
  attempts.clear();
}

void Matcher::accept(const MatchRef& match) const {
  const MatchPath& path = match.path;
  if (path.variable() >= first_ending_variable_ && path.repetitions() >= spec_.pattern[path.variable()].min) {
    std::vector<MatchPath>& waiting = match.partition->waiting;
    const auto rival = first_from(waiting, path.start);
    if (rival == waiting.end() || rival->start != path.start) {
      waiting.insert(rival, path);
    } else if (prefers(path, *rival)) {
      *rival = path;
    }
    return;
  }
  match.partition->partial.push_back(path);
  if (match.partition->partial.size() > max_partial_matches) {
    throw DataError(fmt::format(
        "MATCH_RECOGNIZE has over {} partial matches in one partition. Add WITHIN to the pattern, bound its "
        "quantifiers, or make its conditions narrower.",
        max_partial_matches));
  }
}

bool Matcher::prefers(const MatchPath& path, const MatchPath& rival) const {
  if (path.ends.back() != rival.ends.back()) return path.ends.back() < rival.ends.back();
  const auto [own, other] = std::mismatch(path.ends.begin(), path.ends.end(), rival.ends.begin(), rival.ends.end());
  if (own == path.ends.end() || other == rival.ends.end()) return false;
  return spec_.pattern[own - path.ends.begin()].reluctant ? *own < *other : *own > *other;
}

void Matcher::release(MatchPartition& partition, std::uint32_t row, std::vector<MatchRef>& found) const {
  std::vector<MatchPath>& waiting = partition.waiting;
  if (waiting.empty()) return;
  auto next = waiting.begin();
  while (next != waiting.end() && next->start <= earliest_start(partition, partition.partial)) {
    const std::size_t resume = resume_at(*next);
    found.push_back({&partition, *next, row});
    std::erase_if(partition.partial, [resume](const MatchPath& path) { return path.start < resume; });
    next = first_from(waiting, resume);
  }
  waiting.erase(waiting.begin(), next);
}

std::size_t Matcher::resume_at(const MatchPath& match) const {
  if (spec_.skip == MatchSkip::to_next_row) return match.start + 1;
  if (spec_.skip == MatchSkip::past_last_row) return match.start + match.ends.back();
  const auto [begin, end] = match.rows_of(spec_.skip_variable);
  const std::size_t row = spec_.skip == MatchSkip::to_first ? begin : end - 1;
  if (begin == end || row == match.start) {
    throw DataError(fmt::format(
        "AFTER MATCH could not skip to {} {}: {}. Use SKIP TO NEXT ROW or SKIP PAST LAST ROW.",
        spec_.skip == MatchSkip::to_first ? "FIRST" : "LAST", spec_.pattern[spec_.skip_variable].name,
        begin == end ? "it has no row in a match" : "that is the first row of a match, which would be found for ever"));
  }
  return row;
}

void Matcher::time_out(MatchPartition& partition, Timestamp now, std::uint32_t row,
                       std::vector<MatchRef>& found) const {
  if (!spec_.within) return;
  const std::size_t ruled_out = std::erase_if(partition.partial, [&](const MatchPath& path) {
    return saturating_add(partition.rows[path.start].time, spec_.within->count()) <= now;
  });
  if (ruled_out > 0) release(partition, row, found);
}

Timestamp Matcher::next_time_out(const MatchPartition& partition) const {
  if (!spec_.within || partition.partial.empty()) return max_timestamp;
  return saturating_add(partition.rows[earliest_start(partition, partition.partial)].time, spec_.within->count());
}

void Matcher::trim(MatchPartition& partition) {
  const std::size_t unused = earliest_start(partition, partition.partial);
  if (unused * 2 < partition.rows.size()) return;
  partition.rows.erase(partition.rows.begin(), partition.rows.begin() + static_cast<std::ptrdiff_t>(unused));
  for (MatchPath& path : partition.partial) path.start -= unused;
  for (MatchPath& path : partition.waiting) path.start -= unused;
}

}  // namespace weir
