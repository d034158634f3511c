#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weir/checkpoint/keyed_table.hpp>

namespace weir::detail {

/// A key of any type as bytes: its hash code, which gives its key group, then its stored form. It lets a function
/// declare state and timers without naming the type of its key.
struct ErasedKey {
  std::string_view bytes;
  std::uint64_t hash = 0;

  template <class K>
  static void write(ByteWriter& out, const K& key) {
    out.fixed(key_hash_code(key));
    serialize(out, key);
  }
  template <class K>
  [[nodiscard]] static K read(std::string_view bytes) {
    return from_bytes<K>(bytes.substr(sizeof(std::int32_t)));
  }
  [[nodiscard]] static std::int32_t hash_code(std::string_view bytes) {
    return ByteReader(bytes).fixed<std::int32_t>();
  }
};

template <class V>
struct ErasedKeyCodec : DefaultCodec<std::string, V> {
  std::string description;

  [[nodiscard]] bool equal(const std::string& key, std::string_view probe) const { return bytes_equal(key, probe); }
  [[nodiscard]] std::int32_t hash_code(const std::string& key) const { return ErasedKey::hash_code(key); }
  [[nodiscard]] std::string layout() const { return description; }
};

/// The key that a function's keyed state and timers refer to at present, and the tables of that state.
class KeyScope {
 public:
  /// Makes keyed state available. Call it before the function opens.
  template <class K>
  void set_key_type() {
    key_layout_ = Serde<K>::layout();
  }
  /// Throws ConfigError on a stream without keys.
  [[nodiscard]] const std::string& key_layout(std::string_view state_name) const;

  void add_table(EntryTable& table, bool expires);
  [[nodiscard]] bool has_tables() const { return !tables_.empty(); }
  [[nodiscard]] bool has_expiring_tables() const { return !expiring_.empty(); }
  /// Frees what has expired, and returns when to do so again.
  Timestamp expire(Timestamp now);
  /// The processing time that writes bear.
  [[nodiscard]] Timestamp now() const { return now_; }

  /// Throws ConfigError if there is none.
  [[nodiscard]] const ErasedKey& current() const {
    if (current_.bytes.empty()) [[unlikely]]
      refuse_access();
    return current_;
  }
  void deselect() { current_ = {}; }
  /// The bytes must last while they are selected.
  void select_bytes(std::string_view bytes) { current_ = {bytes, hash_bytes(bytes)}; }
  template <class K>
  void select(const K& key) {
    encoded_.clear();
    ErasedKey::write(encoded_, key);
    select_bytes(encoded_.view());
  }

  /// Prepares `select_row` for a batch, whose keys are `key_of(row)`.
  template <class KeyOfRow>
  void load(std::size_t rows, KeyOfRow&& key_of) {
    encoded_.clear();
    ends_.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      ErasedKey::write(encoded_, key_of(row));
      ends_.push_back(encoded_.size());
    }
    hash_rows();
  }
  /// It also fetches the state of the rows ahead.
  void select_row(std::size_t row) {
    constexpr std::size_t ahead = 6;
    current_ = rows_[row];
    if (row + 2 * ahead >= rows_.size()) return;
    for (const EntryTable* table : large_) {
      table->prefetch_slot(rows_[row + 2 * ahead].hash);
      table->prefetch_entry(rows_[row + ahead].hash);
    }
  }

 private:
  [[noreturn]] static void refuse_access();
  void hash_rows();

  ErasedKey current_;
  std::string key_layout_;
  std::vector<EntryTable*> tables_;
  std::vector<EntryTable*> expiring_;
  std::vector<EntryTable*> large_;  ///< Those too large for the cache.
  Timestamp now_ = 0;
  ByteWriter encoded_;
  std::vector<std::size_t> ends_;
  std::vector<ErasedKey> rows_;
};

}  // namespace weir::detail
