// Feeds scripts to the parser and the binder. Any outcome but a plan or a ConfigError is a fault.
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>

#include "tests/sql/binder/binding_session.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const weir::BindingSession fresh;
  weir::BindingSession session = fresh;
  const std::string_view script(reinterpret_cast<const char*>(data), size);
  std::ignore = weir::is_complete_script(script);
  for (const weir::StatementText& statement : weir::split_script(script)) std::ignore = session.error(statement.text);
  return 0;
}
