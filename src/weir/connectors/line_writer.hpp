#pragma once

#include <functional>

#include <weir/connectors/text_buffer.hpp>
#include <weir/core/batch.hpp>

namespace weir {

/// Appends each row of a batch as a line, with its newline. Each subtask calls a copy of its own.
using LineWriter = std::function<void(const Batch& batch, TextBuffer& out)>;

}  // namespace weir
