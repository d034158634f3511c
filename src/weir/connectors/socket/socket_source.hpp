#pragma once

#include <memory>
#include <string>

#include <weir/operators/source.hpp>

namespace weir {

/// Connects to a TCP server and gives its lines, without their LF or CRLF, as `RecordBatch<std::string>`.
/// It has one split, and ends when the server closes. A socket cannot replay, so a restart connects anew.
[[nodiscard]] std::shared_ptr<const Source> make_socket_source(std::string host, int port);

}  // namespace weir
