#pragma once

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <weir/weir.hpp>

#include "tests/support/operator_harness.hpp"

/// Shows the records of a failed comparison.
template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& records) {
    weir::TextBuffer text;
    weir::Line(text) << records;
    return std::string(text.view()).c_str();
  }
};

namespace weir::testing {

using namespace std::chrono_literals;
using Number = std::int64_t;
using Numbers = std::vector<Number>;
using Texts = std::vector<std::string>;

struct Event {
  std::string key;
  Number value = 0;
  Timestamp time = 0;

  friend auto operator<=>(const Event&, const Event&) = default;
};
using Events = std::vector<Event>;

template <class T>
std::vector<T> sorted(std::vector<T> records) {
  std::sort(records.begin(), records.end());
  return records;
}

inline Environment with_parallelism(int parallelism) {
  Environment env;
  env.set_parallelism(parallelism);
  return env;
}

template <class T>
std::vector<T> results_of(Environment& env, const DataStream<T>& stream) {
  const auto results = stream.collect();
  env.execute();
  return results.take();
}

inline WatermarkStrategy<Event> event_times(Duration bound = {}) {
  return WatermarkStrategy<Event>::for_bounded_out_of_orderness(bound).with_timestamp_assigner(&Event::time);
}

/// A stream that stands for the input of an operator that will be driven by hand.
inline KeyedStream<Event, std::string Event::*> keyed_events() {
  static Environment env;
  return env.from_collection(Events{}).key_by(&Event::key);
}

/// Drives the operator that makes a stream, with events in and records of `Out` out.
template <class Out>
class Driver {
 public:
  explicit Driver(const DataStream<Out>& stream, HarnessOptions options = {})
      : make_(stream.untyped().node("test").logic.make), options_(std::move(options)) {
    if (!options_.world) options_.world = std::make_shared<ManualWorld>();
    harness_.emplace(make_, options_);
  }

  Driver& send(Events events, int input = 0) {
    auto batch = std::make_unique<RecordBatch<Event>>();
    for (const Event& event : events) batch->timestamps.push_back(event.time);
    batch->records = std::move(events);
    harness_->process(std::move(batch), input);
    return *this;
  }
  Driver& watermark(Timestamp time) {
    harness_->watermark(time);
    return *this;
  }
  Driver& wait(Duration time) {
    harness_->advance_clock(time);
    return *this;
  }
  Driver& finish() {
    harness_->finish();
    return *this;
  }
  /// Goes on in a new operator, from a checkpoint. Take the output first.
  Driver& restart() {
    options_.restored = harness_->checkpoint();
    harness_.emplace(make_, options_);
    return *this;
  }

  template <class T = Out>
  std::vector<T> take(const std::string& side_output = "") {
    std::vector<T> all;
    for (const BatchPtr& batch : harness_->take(side_output)) {
      for (const T& record : detail::records_of<T>(*batch).records) all.push_back(record);
    }
    return all;
  }
  OperatorHarness& harness() { return *harness_; }

  /// Whether a checkpoint would hold no keyed entry.
  bool holds_nothing() {
    for (const KeyedStateSnapshot& state : harness_->checkpoint().keyed) {
      for (const TableSnapshot& table : state.tables) {
        if (std::ranges::any_of(table.segments, [](const StateSegment& segment) { return segment.length > 0; }))
          return false;
      }
    }
    return true;
  }

 private:
  OperatorFactory make_;
  HarnessOptions options_;
  std::optional<OperatorHarness> harness_;
};

}  // namespace weir::testing

#define CHECK_REFUSED(expression, words) CHECK_THROWS_WITH(std::ignore = (expression), doctest::Contains(words))
