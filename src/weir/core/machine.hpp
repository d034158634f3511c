#pragma once

#include <cstdint>

namespace weir {

/// The cores that this process may run on.
[[nodiscard]] int available_cores();
/// The machine's memory, or the cgroup's limit if that is less.
[[nodiscard]] std::uint64_t available_memory();
/// The memory that this process holds and the kernel cannot drop.
[[nodiscard]] std::uint64_t resident_memory();

}  // namespace weir
