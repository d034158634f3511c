#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <weir/connectors/files/file_source.hpp>

namespace weir {

/// The lines of a file or a folder, without their LF or CRLF, as `RecordBatch<std::string>`.
[[nodiscard]] std::shared_ptr<const Source> make_line_source(std::string path, FileSourceOptions options = {});

/// Takes whole lines off the front of `rest`, as such a batch.
[[nodiscard]] BatchPtr take_lines(std::string_view& rest, bool is_last, std::size_t max_lines);

}  // namespace weir
