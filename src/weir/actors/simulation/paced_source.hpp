#pragma once

#include <cstdint>
#include <memory>

#include <weir/operators/source.hpp>

namespace weir {

/// The same source, but each batch takes about `time_for_a_batch` of virtual time, and some splits are slower than
/// others. Otherwise a small input would be in the channels before the first barrier.
[[nodiscard]] std::shared_ptr<const Source> make_paced_source(std::shared_ptr<const Source> source,
                                                              Nanos time_for_a_batch, std::uint64_t seed);

}  // namespace weir
