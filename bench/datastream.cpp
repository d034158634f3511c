// Five DataStream jobs on generated input, at parallelism 2: `datastream [JOB...]`.
//
// Each is timed into a sink that only counts, like Flink's discarding one. It then runs again into a sink that keeps
// its answer, which must be that of a plain loop.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <weir/weir.hpp>

namespace {

using namespace std::chrono_literals;
using Number = std::int64_t;

constexpr Number record_count = 20'000'000;
constexpr Number words_in_line = 10;

struct WordCount {
  std::string key;
  Number value = 0;
};

struct Event {
  Number key = 0;
  Number value = 0;
  Number time = 0;
};

constexpr std::uint64_t mix(std::uint64_t n) {
  n = (n + 1) * 0x9E3779B97F4A7C15ULL;
  return ((n ^ (n >> 32)) * 0xD6E8FEB86659FD93ULL) >> 16;
}

const std::vector<std::string> lines = [] {
  std::vector<std::string> all(4096);
  for (std::size_t word = 0; word < all.size() * words_in_line; ++word) {
    all[word / words_in_line] += fmt::format("{}w{}", word % words_in_line == 0 ? "" : " ", mix(word) % 10'000);
  }
  return all;
}();

/// Each of the two source subtasks covers 100 s of event time.
template <Number keys>
constexpr Event event_at(Number n) {
  return {static_cast<Number>(mix(n) % keys), n & 1023, n % (record_count / 2) / 100};
}

constexpr auto add = [](const Event& a, const Event& b) { return Event{a.key, a.value + b.value, b.time}; };

/// The number of results, and a digest of the keys and values that no order of arrival can change.
struct Answer {
  Number results = 0;
  Number digest = 0;

  void include(const auto& key, Number value) {
    digest += static_cast<Number>(weir::hash_words(weir::hash_key(key), value) >> 32);
  }
  friend bool operator==(Answer, Answer) = default;
};

enum class Keep { count, every_result, last_of_each_key };

template <class T>
class AnswerSink {
 public:
  explicit AnswerSink(Keep keep) : keep_(keep) {}

  void open(weir::RuntimeContext& context) { context_ = &context; }
  void operator()(const T& result) {
    ++answer_.results;
    if (keep_ != Keep::count) [[unlikely]]
      keep(result);
  }
  /// Without checkpoints, this is called only at the end.
  void flush() {
    for (const auto& [key, value] : last_) answer_.include(key, value);
    context_->counter("results") = answer_.results;
    context_->counter("digest") = answer_.digest;
  }

 private:
  [[gnu::noinline]] void keep(const T& result) {
    if (keep_ == Keep::every_result) answer_.include(result.key, result.value);
    if (keep_ == Keep::last_of_each_key) last_[result.key] = result.value;
  }

  Keep keep_;
  const weir::RuntimeContext* context_ = nullptr;
  Answer answer_;
  weir::KeyMap<decltype(T::key), Number> last_;
};

template <Number keys>
auto keyed_events(weir::Environment& env) {
  return env.from_sequence(0, record_count - 1)
      .map([](Number n) { return event_at<keys>(n); })
      .assign_timestamps_and_watermarks(
          weir::WatermarkStrategy<Event>::for_monotonous_timestamps().with_timestamp_assigner(
              [](const Event& event) { return event.time; }))
      .key_by([](const Event& event) { return event.key; });
}

void word_count(weir::Environment& env, Keep keep) {
  env.from_sequence(0, record_count / words_in_line - 1)
      .flat_map<WordCount>([](Number n, weir::Collector<WordCount>& out) {
        for (const std::string_view word : weir::split_words(lines[n % lines.size()])) out.emplace(word, 1);
      })
      .key_by(&WordCount::key)
      .reduce([](WordCount& total, const WordCount& next) { total.value += next.value; })
      .sink_to(AnswerSink<WordCount>(keep));
}

void keyed_sum(weir::Environment& env, Keep keep) {
  keyed_events<1'000'000>(env).reduce(add).sink_to(AnswerSink<Event>(keep));
}

void tumbling(weir::Environment& env, Keep keep) {
  keyed_events<10'000>(env)
      .window(weir::TumblingEventTimeWindows::of(10s))
      .reduce(add)
      .sink_to(AnswerSink<Event>(keep));
}

void sliding(weir::Environment& env, Keep keep) {
  keyed_events<10'000>(env)
      .window(weir::SlidingEventTimeWindows::of(10s, 2s))
      .reduce(add)
      .sink_to(AnswerSink<Event>(keep));
}

void session(weir::Environment& env, Keep keep) {
  keyed_events<100'000>(env)
      .window(weir::EventTimeSessionWindows::with_gap(2s))
      .reduce(add)
      .sink_to(AnswerSink<Event>(keep));
}

Answer answer_of_running_totals(const auto& totals) {
  Answer answer{.results = record_count};
  for (const auto& [key, total] : totals) answer.include(key, total);
  return answer;
}

Answer plain_word_count() {
  weir::KeyMap<std::string, Number> counts;
  for (Number n = 0; n < record_count / words_in_line; ++n) {
    const std::string& line = lines[n % lines.size()];
    for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
      end = std::min(line.find(' ', start), line.size());
      ++counts[line.substr(start, end - start)];
    }
  }
  return answer_of_running_totals(counts);
}

Answer plain_keyed_sum() {
  weir::KeyMap<Number, Number> sums;
  for (Number n = 0; n < record_count; ++n) sums[event_at<1'000'000>(n).key] += event_at<1'000'000>(n).value;
  return answer_of_running_totals(sums);
}

template <Number size, Number slide>
Answer plain_windows() {
  weir::KeyMap<std::pair<Number, Number>, Number> sums;
  for (Number n = 0; n < record_count; ++n) {
    const Event event = event_at<10'000>(n);
    for (Number start = event.time / slide * slide; start > event.time - size; start -= slide) {
      sums[{event.key, start}] += event.value;
    }
  }
  Answer answer{.results = std::ssize(sums)};
  for (const auto& [window, sum] : sums) answer.include(window.first, sum);
  return answer;
}

Answer plain_sessions() {
  constexpr Number keys = 100'000;
  std::vector<std::optional<Event>> open(keys);
  Answer answer;
  const auto close = [&](std::optional<Event>& session) {
    if (!session) return;
    ++answer.results;
    answer.include(session->key, session->value);
    session.reset();
  };
  // Taking from each half in turn gives the events in order of time.
  for (Number n = 0; n < record_count; ++n) {
    const Event event = event_at<keys>(n / 2 + n % 2 * (record_count / 2));
    std::optional<Event>& session = open[event.key];
    if (session && event.time > session->time + 2000) close(session);
    session = session ? add(*session, event) : event;
  }
  std::ranges::for_each(open, close);
  return answer;
}

struct Job {
  std::string name;
  void (*build)(weir::Environment&, Keep);
  Keep to_check;
  Answer (*plain_loop)();
};

struct Run {
  Answer answer;
  double seconds = 0;
};

Run run(const Job& job, Keep keep) {
  weir::Environment env;
  env.set_parallelism(2);
  job.build(env, keep);
  weir::JobResult result = env.execute(job.name);
  if (result.state != weir::JobState::finished) throw weir::Error("interrupted");
  return {{result.counters["results"], result.counters["digest"]},
          std::chrono::duration<double>(result.runtime).count()};
}

void measure(const Job& job) {
  const Run timed = run(job, Keep::count);
  const Answer expected = job.plain_loop();
  if (timed.answer.results != expected.results || run(job, job.to_check).answer != expected) {
    throw weir::Error(fmt::format("the answer of {} differs from that of a plain loop", job.name));
  }
  fmt::print("{}\t{:.2f} s\t{:.2f} M records/s\n", job.name, timed.seconds, record_count / timed.seconds / 1e6);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Job> jobs{
      {"word_count", word_count, Keep::last_of_each_key, plain_word_count},
      {"keyed_sum", keyed_sum, Keep::last_of_each_key, plain_keyed_sum},
      {"tumbling", tumbling, Keep::every_result, plain_windows<10'000, 10'000>},
      {"sliding", sliding, Keep::every_result, plain_windows<10'000, 2'000>},
      {"session", session, Keep::every_result, plain_sessions},
  };
  try {
    if (argc == 1) std::ranges::for_each(jobs, measure);
    for (const std::string_view name : std::span(argv + 1, argv + argc)) {
      const auto job = std::ranges::find(jobs, name, &Job::name);
      if (job == jobs.end()) {
        throw weir::Error(fmt::format("'{}' is none of word_count, keyed_sum, tumbling, sliding and session", name));
      }
      measure(*job);
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "datastream: {}\n", error.what());
    return 1;
  }
}
