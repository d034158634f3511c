#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <weir/core/serde.hpp>
#include <weir/operators/typed/triggers.hpp>

namespace weir {
namespace detail {

/// One key's window.
template <class Accumulator, class W>
struct Pane {
  TimeWindow window;
  std::optional<Accumulator> contents;
  bool ended = false;
  W trigger;
  /// When each domain's queue will next bring it up. Any other entry for it there is stale.
  DomainTimes queued = no_times;
  DomainTimes timers = no_times;
};

/// One key's panes in order of window. The last is held inline, as most keys have no other and most records go there.
/// A pane's window may be changed as long as the order stays. Inserting and erasing may move the last two.
template <class P>
class Panes {
 public:
  [[nodiscard]] bool empty() const { return !last_; }
  [[nodiscard]] P& last() { return *last_; }
  [[nodiscard]] std::size_t size() const { return (last_ ? 1 : 0) + (earlier_ ? earlier_->size() : 0); }

  /// The first pane that is not before this window, or null.
  [[nodiscard]] P* first_from(TimeWindow window) { return first_not_before(window); }
  /// Among panes that do not overlap: the first that does not end before this time, or null.
  [[nodiscard]] P* first_reaching(Timestamp time) { return first_not_before(time); }

  P& insert(P pane) {
    if (!last_) return last_.emplace(std::move(pane));
    if (!earlier_) earlier_ = std::make_unique<Tree>();
    if (pane.window < last_->window) return const_cast<P&>(*earlier_->insert(std::move(pane)).first);
    earlier_->insert(earlier_->end(), std::move(*last_));
    return last_.emplace(std::move(pane));
  }

  /// Removes a pane and returns it.
  P extract(const P& pane) {
    if (&pane != &*last_) return extract_earlier(earlier_->find(pane));
    P taken = std::move(*last_);
    if (earlier_) {
      last_.emplace(extract_earlier(std::prev(earlier_->end())));
    } else {
      last_.reset();
    }
    return taken;
  }

  void for_each(auto&& visit) const {
    if (earlier_) {
      for (const P& pane : *earlier_) visit(pane);
    }
    if (last_) visit(*last_);
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    constexpr std::size_t node_bytes = sizeof(P) + 4 * sizeof(void*);
    return last_ ? size() * weir::heap_bytes(*last_) + (size() - 1) * node_bytes : 0;
  }

 private:
  struct Order {
    using is_transparent = void;
    bool operator()(const P& a, const P& b) const { return a.window < b.window; }
    bool operator()(const P& pane, TimeWindow window) const { return pane.window < window; }
    bool operator()(const P& pane, Timestamp time) const { return pane.window.end < time; }
  };
  using Tree = std::set<P, Order>;

  [[nodiscard]] P* first_not_before(auto bound) {
    if (!last_ || Order{}(*last_, bound)) return nullptr;
    if (!earlier_) return &*last_;
    const auto found = earlier_->lower_bound(bound);
    return found == earlier_->end() ? &*last_ : const_cast<P*>(&*found);
  }

  P extract_earlier(typename Tree::const_iterator position) {
    P taken = std::move(earlier_->extract(position).value());
    if (earlier_->empty()) earlier_.reset();
    return taken;
  }

  std::optional<P> last_;
  std::unique_ptr<Tree> earlier_;  ///< Never empty.
};

}  // namespace detail

template <class P>
struct Serde<detail::Panes<P>> {
  static void write(ByteWriter& out, const detail::Panes<P>& panes) {
    out.varint(panes.size());
    panes.for_each([&](const P& pane) { serialize(out, pane); });
  }
  static detail::Panes<P> read(ByteReader& in) {
    detail::Panes<P> panes;
    for (std::size_t left = in.count(); left > 0; --left) panes.insert(deserialize<P>(in));
    return panes;
  }
  static std::string layout() { return "list<" + Serde<P>::layout() + ">"; }
};

}  // namespace weir
