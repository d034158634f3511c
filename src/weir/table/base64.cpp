#include <boost/beast/core/detail/base64.hpp>

#include <weir/table/base64.hpp>

namespace weir {

void append_base64(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out.resize(start + boost::beast::detail::base64::encoded_size(bytes.size()));
  boost::beast::detail::base64::encode(out.data() + start, bytes.data(), bytes.size());
}

bool decode_base64(std::string& out, std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  const std::size_t start = out.size();
  out.resize(start + text.size());
  const auto [written, read] = boost::beast::detail::base64::decode(out.data() + start, text.data(), text.size());
  out.resize(start + written);
  return read == text.size() && text.size() % 4 != 1;
}

}  // namespace weir
