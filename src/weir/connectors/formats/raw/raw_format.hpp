#pragma once

#include <weir/connectors/formats/format.hpp>

namespace weir {

/// One column, whose value is the bytes of a line.
[[nodiscard]] FormatPtr make_raw_format(const OptionReader& options, RecordSchema schema);

}  // namespace weir
