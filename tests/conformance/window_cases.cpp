#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <weir/weir.hpp>

#include "cases.hpp"

namespace weir::conformance {
namespace {

struct InputElement {
  std::int64_t index = 0;
  bool is_watermark = false;
  std::string key;
  std::int64_t value = 0;
  Timestamp time = 0;
};

struct Firing {
  TimeWindow window;
  std::vector<InputElement> contents;
  Timestamp watermark = 0;
  Timestamp timestamp = 0;
};

struct WatermarksFromInput {
  static void on_event(const InputElement& element, Timestamp time, WatermarkOutput& out) {
    if (element.is_watermark) out.emit_watermark(time);
  }
};

/// A case's job, through the API.
class WindowJob {
 public:
  WindowJob(Json window, std::vector<InputElement> input) : window_(std::move(window)) {
    env_.set_parallelism(1);
    const auto watermarks = WatermarkStrategy<InputElement>::for_generator(WatermarksFromInput{});
    const auto records = env_.from_collection(std::move(input))
                             .assign_timestamps_and_watermarks(watermarks.with_timestamp_assigner(&InputElement::time))
                             .filter([](const InputElement& element) { return !element.is_watermark; });
    const bool keyed = window_.at("keyed");
    const DataStream<Firing> fired = keyed ? assign(records.key_by(&InputElement::key)) : assign(AllRecords{records});
    const auto stamped = fired
                             .process<Firing>([](Firing firing, ProcessContext<Firing>& context) {
                               firing.timestamp = context.timestamp();
                               context.collect(std::move(firing));
                             })
                             .collect();
    const auto rejected = fired.get_side_output(late_tag_).collect();
    env_.execute();
    firings = stamped.take();
    late = rejected.take();
  }

  std::vector<Firing> firings;
  std::vector<InputElement> late;

 private:
  struct AllRecords {
    DataStream<InputElement> records;

    [[nodiscard]] auto window(auto assigner) const { return records.window_all(assigner); }
    [[nodiscard]] auto count_window(auto... counts) const { return records.count_window_all(counts...); }
  };

  [[nodiscard]] std::int64_t number(const char* name) const { return window_.value<std::int64_t>(name, 0); }
  [[nodiscard]] Duration millis(const char* name) const { return Duration(number(name)); }

  DataStream<Firing> assign(const auto& stream) const {
    const std::string type = window_.at("type");
    if (type == "countTumbling") return report(stream.count_window(number("size")));
    if (type == "countSliding") return report(stream.count_window(number("size"), number("slide")));
    if (type == "session") return trigger(stream.window(EventTimeSessionWindows::with_gap(millis("gap"))));
    if (type == "tumbling")
      return trigger(stream.window(TumblingEventTimeWindows::of(millis("size"), millis("offset"))));
    if (type != "sliding") throw Error("unknown window type " + type);
    return trigger(stream.window(SlidingEventTimeWindows::of(millis("size"), millis("slide"), millis("offset"))));
  }

  DataStream<Firing> trigger(const auto& windows) const {
    const bool purging = window_.value("purging", false);
    if (number("countTrigger") == 0) {
      return purging ? report(windows.trigger(PurgingTrigger::of(WindowEndTrigger{}))) : report(windows);
    }
    const CountTrigger count = CountTrigger::of(number("countTrigger"));
    return purging ? report(windows.trigger(PurgingTrigger::of(count))) : report(windows.trigger(count));
  }

  DataStream<Firing> report(const auto& windows) const {
    return windows.allowed_lateness(millis("allowedLateness"))
        .side_output_late_data(late_tag_)
        .template process<Firing>([](const std::vector<InputElement>& contents, auto& context) {
          context.collect({context.window(), contents, context.watermark()});
        });
  }

  Json window_;
  Environment env_;
  OutputTag<InputElement> late_tag_{"late"};
};

std::vector<InputElement> parse_input(const Json& input) {
  std::vector<InputElement> elements;
  for (const Json& element : input) {
    const std::int64_t index = std::ssize(elements);
    elements.push_back(element.is_array() ? InputElement{index, false, element[0], element[1], element[2]}
                                          : InputElement{index, true, "", 0, element.at("watermark")});
  }
  return elements;
}

/// A firing is caused by the later of two elements: its newest record, and the one that set the watermark it saw.
std::int64_t cause_of(const Firing& firing, const std::vector<InputElement>& input) {
  const auto set_it = [&](const InputElement& element) {
    return element.is_watermark && element.time == firing.watermark;
  };
  std::int64_t cause = firing.watermark == min_timestamp ? 0 : std::ranges::find_if(input, set_it) - input.begin();
  for (const InputElement& record : firing.contents) cause = std::max(cause, record.index);
  return cause;
}

/// Puts what Flink leaves unspecified into one order.
Json in_canonical_order(Json answer, bool sessions) {
  Json& firings = answer.at("firings");
  for (Json& firing : firings) {
    if (sessions) std::sort(firing["values"].begin(), firing["values"].end());
  }
  for (auto first = firings.begin(); first != firings.end();) {
    const auto last = std::find_if(first, firings.end(), [&](const Json& firing) {
      return firing["cause"] != (*first)["cause"] || firing["timestamp"] != (*first)["timestamp"];
    });
    std::sort(std::exchange(first, last), last, [](const Json& a, const Json& b) { return a["key"] < b["key"]; });
  }
  return answer;
}

}  // namespace

Outcome run_window_case(const Json& test) {
  const Json& window = test.at("window");
  const std::vector<InputElement> input = parse_input(test.at("input"));
  const WindowJob job(window, input);

  Json actual{{"firings", Json::array()}, {"late", Json::array()}};
  for (const Firing& firing : job.firings) {
    Json values = Json::array();
    for (const InputElement& record : firing.contents) values.push_back(record.value);
    actual["firings"].push_back({{"cause", cause_of(firing, input)},
                                 {"key", window["keyed"] ? Json(firing.contents.front().key) : Json()},
                                 {"start", firing.window.is_global() ? Json() : Json(firing.window.start)},
                                 {"end", firing.window.is_global() ? Json() : Json(firing.window.end)},
                                 {"values", values},
                                 {"timestamp", firing.timestamp}});
  }
  for (const InputElement& record : job.late) {
    actual["late"].push_back(
        {{"cause", record.index}, {"key", record.key}, {"value", record.value}, {"timestamp", record.time}});
  }
  const bool sessions = window["type"] == "session";
  return {in_canonical_order(actual, sessions), in_canonical_order(test.at("expected"), sessions)};
}

}  // namespace weir::conformance
