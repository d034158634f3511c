#include <weir/operators/typed/function_contexts.hpp>

namespace weir::detail {

void refuse_timer() {
  throw ConfigError(
      "a timer was used by a function that cannot receive it. Give the function a member "
      "void on_timer(weir::Timestamp, weir::KeyedContext<Key, Out>&).");
}

}  // namespace weir::detail
