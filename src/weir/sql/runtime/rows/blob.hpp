#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include <weir/core/serde.hpp>

namespace weir {

/// Bytes in one allocation of just their size, behind one pointer: a third of a string's size in a table's entry.
class Blob {
 public:
  Blob() = default;
  explicit Blob(std::string_view bytes) { assign(bytes); }

  [[nodiscard]] std::string_view view() const {
    if (!data_) return {};
    std::uint32_t size = 0;
    std::memcpy(&size, data_.get(), sizeof size);
    return {data_.get() + sizeof size, size};
  }
  [[nodiscard]] std::size_t heap_bytes() const { return view().size(); }

  void assign(std::string_view bytes) {
    if (bytes.empty()) return data_.reset();
    const auto size = static_cast<std::uint32_t>(bytes.size());
    if (size != view().size()) data_ = std::make_unique_for_overwrite<char[]>(sizeof size + size);
    std::memcpy(data_.get(), &size, sizeof size);
    std::memcpy(data_.get() + sizeof size, bytes.data(), size);
  }

 private:
  std::unique_ptr<char[]> data_;
};

template <>
struct Serde<Blob> {
  static void write(ByteWriter& out, const Blob& blob) { out.string(blob.view()); }
  static Blob read(ByteReader& in) { return Blob(in.string()); }
  static std::string layout() { return "row"; }
};

}  // namespace weir
