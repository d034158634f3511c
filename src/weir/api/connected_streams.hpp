#pragma once

#include <type_traits>
#include <utility>

#include <weir/api/data_stream.hpp>

namespace weir {

/// Two streams that one operator reads. Both may be keyed, by keys of one type; or the first alone, with the second
/// broadcast; or neither.
template <class First, class Second>
class [[nodiscard]] ConnectedStreams {
  using A = typename First::Record;
  using B = typename Second::Record;

 public:
  ConnectedStreams(detail::Stream first_stream, First first, detail::Stream second_stream, Second second)
      : first_stream_(std::move(first_stream)),
        second_stream_(std::move(second_stream)),
        first_(std::move(first)),
        second_(std::move(second)) {}

  template <class SelectorA, class SelectorB>
  auto key_by(SelectorA first, SelectorB second) const {
    return DataStream<A>(first_stream_)
        .key_by(std::move(first))
        .connect(DataStream<B>(second_stream_).key_by(std::move(second)));
  }

  template <class FA, class FB>
  auto map(FA first, FB second) const {
    constexpr bool fits = requires {
      requires std::same_as<detail::Mapped<FA, const A>, detail::Mapped<FB, const B>>;
    } && detail::MapFunction<FA, const A>;
    static_assert(fits, "a co-map takes two functions with one result type: Out(const First&) and Out(const Second&)");
    if constexpr (fits) {
      using Pair = detail::FunctionPair<detail::MapAsProcess<FA>, detail::MapAsProcess<FB>>;
      return add<detail::Mapped<FA, const A>>("Co-Map", Pair{{{std::move(first)}}, {{std::move(second)}}});
    }
  }

  template <class Out, class FA, class FB>
  auto flat_map(FA first, FB second) const {
    constexpr bool fits = std::is_invocable_v<FA&, const A&, ProcessContext<Out>&> &&
                          std::is_invocable_v<FB&, const B&, ProcessContext<Out>&>;
    static_assert(fits,
                  "a co-flat_map<Out> takes two functions: void(const First&, weir::Collector<Out>&) and "
                  "void(const Second&, weir::Collector<Out>&)");
    if constexpr (fits)
      return add<Out>("Co-Flat Map", detail::FunctionPair<FA, FB>{std::move(first), std::move(second)});
  }

  /// One object for both inputs, so that they can share state and timers.
  template <class Out, class F>
  auto process(F function) const {
    constexpr bool fits = requires(const A& a, typename First::template Context<Out>& first, const B& b,
                                   typename Second::template Context<Out>& second) {
      function.process_first(a, first);
      function.process_second(b, second);
    };
    static_assert(fits,
                  "a co-process<Out> takes an object with void process_first(const First&, Context&) and "
                  "void process_second(const Second&, Context&). Context is weir::KeyedContext<Key, Out> for a "
                  "keyed input, and otherwise weir::ProcessContext<Out>");
    if constexpr (fits) return add<Out>(First::keyed ? "Co-Keyed-Process" : "Co-Process", std::move(function));
  }

 private:
  template <class Out, class F>
  DataStream<Out> add(const char* name, F function) const {
    static_assert(First::keyed || !Second::keyed,
                  "connect the keyed stream to the other: keyed.connect(other.broadcast())");
    if constexpr (First::keyed && Second::keyed) {
      static_assert(std::is_same_v<typename First::Key, typename Second::Key>,
                    "connected streams need keys of one type");
    } else if (First::keyed && !second_.broadcast) {
      throw ConfigError(
          "a keyed stream connects to one that is keyed or broadcast. Call key_by or broadcast on the second.");
    }
    using Op = detail::ProcessOperator<Out, F, First, Second>;
    OperatorFactory make = detail::factory_of<Op>(std::move(function), first_, second_);
    return DataStream<Out>(first_stream_.transform(name, std::move(make), &second_stream_));
  }

  detail::Stream first_stream_;
  detail::Stream second_stream_;
  First first_;
  Second second_;
};

}  // namespace weir
