#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <weir/table/column.hpp>
#include <weir/table/time_zone.hpp>

namespace weir {

/// What becomes of a value that is malformed or does not fit: a DataError, as by CAST, or NULL, as by TRY_CAST.
enum class OnCastFailure : std::uint8_t { error, null };

/// Converts the first `rows` rows of a column.
using Caster = std::function<Column(const Column& from, std::size_t rows)>;

/// Requires `can_cast(from, to)`. `zone` relates TIMESTAMP_LTZ to the other types.
[[nodiscard]] Caster make_caster(const DataType& from, const DataType& to, const TimeZone& zone,
                                 OnCastFailure on_failure = OnCastFailure::error);

[[nodiscard]] Value cast_value(ValueView value, const DataType& from, const DataType& to, const TimeZone& zone,
                               OnCastFailure on_failure = OnCastFailure::error);

/// Whether the cast leaves every stored value as it is, as from INT to BIGINT or from CHAR(3) to STRING.
[[nodiscard]] bool cast_keeps_bits(const DataType& from, const DataType& to);

}  // namespace weir
