// Reads any bytes as checkpoint metadata or as a table's records, behind a checksum that matches. Any outcome but a
// restore or a RestoreError is a fault. The first byte picks the reader and its settings.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <weir/checkpoint/checkpoint.hpp>
#include <weir/checkpoint/keyed_table.hpp>
#include <weir/checkpoint/restored_state.hpp>
#include <weir/core/errors.hpp>
#include <weir/core/log.hpp>

namespace {

/// The magic and the version, which the body's length and checksum follow.
constexpr std::size_t preamble_size = 12;
constexpr int key_groups = 128;

weir::Bytes sample_metadata() {
  weir::SubtaskState subtask{.key_groups = {0, key_groups - 1}, .counters = {{"late", 1}}, .committables = {"part"}};
  subtask.keyed = {{.name = "sums", .tables = {{.segments = {{.file = "1-a", .length = 9}, {}}}}}};
  subtask.lists = {{.name = "list", .items = {"a", "b"}}};
  subtask.splits = {{.split = {.name = "file"}}};
  return weir::encode_checkpoint(
      {.id = 1, .operators = {{.name = "sum", .key_groups = key_groups, .subtasks = {subtask, subtask}}}});
}

/// With `as_damage` the bytes flip bits of a valid body, which reaches what random bytes would take long to.
weir::Bytes metadata_of(std::string_view bytes, bool as_damage) {
  static const weir::Bytes sample = sample_metadata();
  weir::Bytes body(bytes);
  if (as_damage) {
    body = sample.substr(preamble_size + 2 * sizeof(std::uint64_t));
    for (std::size_t i = 0; i < bytes.size() && i < body.size(); ++i) body[i] = static_cast<char>(body[i] ^ bytes[i]);
  }
  weir::ByteWriter out;
  out.raw(sample.substr(0, preamble_size));
  out.fixed(std::uint64_t{body.size()});
  out.fixed(weir::checksum(body));
  out.raw(body);
  return out.take();
}

void restore_metadata(const weir::Bytes& metadata, int parallelism) {
  const auto checkpoint = std::make_shared<weir::Checkpoint>(weir::decode_checkpoint(metadata, "/job/chk-1/_metadata"));
  std::ignore = checkpoint->keyed_bytes();
  std::vector<weir::StateClaim> claims;
  claims.reserve(checkpoint->operators.size());
  for (const weir::OperatorCheckpoint& stored : checkpoint->operators) {
    claims.push_back({.id = stored.id, .name = stored.name, .parallelism = parallelism, .chain = claims.size()});
  }
  weir::RestoredState restored(checkpoint, "/job", claims, false);
  std::ignore = restored.is_finished();
  for (const weir::StateClaim& claim : claims) {
    for (int subtask = 0; subtask < parallelism; ++subtask) std::ignore = restored.state_of(claim.id, subtask);
  }
}

/// What was loaded must be stored and loaded again without loss.
template <class K, class V>
void restore_table(std::string_view records, bool expires) {
  const weir::TableOptions options{.payload_bytes = 2, .time_to_live = weir::Duration(expires ? 1000 : 0)};
  const auto load = [&](weir::EntryTable& table, std::string_view stored) {
    table.load(stored, expires, {0, key_groups - 1}, 0);
    table.finish_loading();
  };
  weir::KeyedTable<K, V> table(options);
  load(table, records);
  table.expire(5000);
  table.begin_capture(0, key_groups);
  while (!table.continue_capture(SIZE_MAX)) {
  }
  weir::KeyedTable<K, V> copy(options);
  load(copy, table.take_captured());
  if (copy.size() != table.size()) std::abort();
  table.for_each([&](weir::EntryId id) {
    const weir::EntryId found = copy.find(table.key(id));
    if (found == weir::no_entry || copy.value(found) != table.value(id)) std::abort();
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  weir::log::set_level(weir::log::Level::off);
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  const bool variant = (data[0] & 4) != 0;
  using Nested = std::map<std::string, std::vector<std::variant<bool, std::optional<std::int64_t>>>>;
  try {
    switch (data[0] & 3) {
      case 0:
        restore_table<std::int32_t, std::string>(bytes, variant);
        break;
      case 1:
        restore_table<std::string, Nested>(bytes, variant);
        break;
      default:
        restore_metadata(metadata_of(bytes, variant), 1 + (data[0] >> 6));
    }
  } catch (const weir::RestoreError&) {
    return 0;
  }
  return 0;
}
