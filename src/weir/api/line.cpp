#include <sstream>

#include <weir/api/line.hpp>

namespace weir {

void Line::write_streamed(const std::function<void(std::ostream&)>& write) {
  std::ostringstream out;
  write(out);
  text_.append(out.view());
}

}  // namespace weir
