#include <fmt/core.h>

#include <weir/core/errors.hpp>
#include <weir/sql/functions/executors.hpp>

namespace weir {

Kernel variadic_kernel(const DataType& result, std::function<bool(std::string&, KernelArgs, std::size_t)> write) {
  return [result, write = std::move(write)](KernelArgs args, std::size_t rows) {
    Column out(result);
    out.reserve(rows);
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) {
      text.clear();
      write(text, args, row) ? out.push_string(text) : out.push_null();
    }
    return out;
  };
}

void check_value_size(std::string_view function, UInt128 size) {
  if (size > max_value_size) throw DataError(fmt::format("the result of {} would be larger than 1 GB", function));
}

}  // namespace weir
