#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weir/core/serde.hpp>

namespace weir {

/// The packed rows of one partition in order of their sort keys, by position from 0. Peers keep their order of arrival.
/// A few rows are one sorted array. Many are split into blocks and indexed by content, so that a change to a huge
/// partition, or among a great many peers, stays cheap.
class RankedRows {
 public:
  struct Row {
    [[nodiscard]] std::string_view sort_key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
    [[nodiscard]] std::string_view packed() const { return {sort_key().data() + key_size, packed_size}; }

    std::uint64_t arrival;
    std::uint32_t key_size;
    std::uint32_t packed_size;
  };

  RankedRows();
  RankedRows(RankedRows&&) noexcept;
  RankedRows& operator=(RankedRows&&) noexcept;
  ~RankedRows();

  [[nodiscard]] std::size_t size() const { return large_ ? large_size() : few_.size(); }
  /// It lasts until it is erased.
  [[nodiscard]] const Row& operator[](std::size_t position) const {
    return large_ ? large_at(position) : *few_[position];
  }
  /// The position of the first peer of a key, and the one past its last.
  [[nodiscard]] std::size_t lower_bound(std::string_view sort_key) const;
  [[nodiscard]] std::size_t upper_bound(std::string_view sort_key) const;
  /// The position of an equal row.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view sort_key, std::string_view packed);
  [[nodiscard]] std::size_t heap_bytes() const;

  /// `position` is the key's `upper_bound`; or anywhere among its peers, if `find` is never called.
  void insert(std::size_t position, std::string_view sort_key, std::string_view packed);
  void erase(std::size_t position);
  void truncate(std::size_t rows);

 private:
  struct FreeRow {
    void operator()(Row* row) const { ::operator delete(row); }
  };
  using Block = std::vector<std::unique_ptr<Row, FreeRow>>;
  struct Large;

  [[nodiscard]] std::size_t large_size() const;
  [[nodiscard]] const Row& large_at(std::size_t position) const;
  template <class Before>
  [[nodiscard]] std::size_t count_before(Before before) const;

  Block few_;
  std::unique_ptr<Large> large_;
};

template <>
struct Serde<RankedRows> {
  static void write(ByteWriter& out, const RankedRows& rows);
  static RankedRows read(ByteReader& in);
  static std::string layout() { return "ranked rows"; }
};

}  // namespace weir
