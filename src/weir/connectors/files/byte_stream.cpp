#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <weir/connectors/files/byte_stream.hpp>
#include <weir/core/errors.hpp>

namespace weir {
namespace {

constexpr std::string_view gzip_signature = "\x1f\x8b\x08";
constexpr std::string_view zstd_signature = "\x28\xb5\x2f\xfd";

/// Runs one stream through a library that converts from a buffer to a buffer.
class ConvertingStream : public ByteStream {
 public:
  ConvertingStream(ByteStreamPtr input, std::string path) : input_(std::move(input)), path_(std::move(path)) {}

  std::size_t read(std::span<char> into) final {
    std::size_t filled = 0;
    while (filled < into.size() && (!ready_.empty() || convert_more())) {
      const std::size_t count = ready_.copy(into.data() + filled, into.size() - filled);
      ready_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 protected:
  /// Moves both spans past what it has used. Returns whether the input may end there.
  virtual bool convert(std::span<char>& in, std::span<char>& out) = 0;

  [[noreturn]] void fail(std::string_view cause) const {
    throw DataError(fmt::format("cannot read '{}': {}", path_, cause));
  }

 private:
  bool convert_more() {
    while (true) {
      std::span<char> out = output_;
      const std::size_t waiting = pending_.size();
      const bool complete = convert(pending_, out);
      ready_ = {output_.data(), output_.size() - out.size()};
      if (!ready_.empty() || pending_.size() != waiting) complete_ = complete;
      if (!ready_.empty()) return true;
      if (pending_.size() != waiting || read_more()) continue;
      if (!complete_ || !pending_.empty()) fail("it ends too soon, so it is cut short or still being written");
      return false;
    }
  }

  bool read_more() {
    const std::size_t kept = pending_.size();
    if (kept > 0) std::memmove(buffer_.data(), pending_.data(), kept);
    const std::size_t added = input_->read(std::span(buffer_).subspan(kept));
    pending_ = {buffer_.data(), kept + added};
    return added > 0;
  }

  ByteStreamPtr input_;
  std::string path_;
  std::array<char, 1 << 16> buffer_;
  std::array<char, 1 << 17> output_;
  std::span<char> pending_{buffer_.data(), 0};
  std::string_view ready_;
  bool complete_ = true;
};

class GzipStream final : public ConvertingStream {
 public:
  GzipStream(ByteStreamPtr input, std::string path) : ConvertingStream(std::move(input), std::move(path)) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&stream_); }

 private:
  bool convert(std::span<char>& in, std::span<char>& out) override {
    stream_.next_in = reinterpret_cast<Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail(fmt::format("its gzip data is damaged ({})", stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (status == Z_STREAM_END) inflateReset(&stream_);  // Another member may follow.
    return status == Z_STREAM_END;
  }

  z_stream stream_{};
};

class ZstdStream final : public ConvertingStream {
 public:
  using ConvertingStream::ConvertingStream;
  ~ZstdStream() override { ZSTD_freeDCtx(context_); }

 private:
  bool convert(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &target, &source);
    if (ZSTD_isError(status) != 0) fail(fmt::format("its zstd data is damaged ({})", ZSTD_getErrorName(status)));
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    return status == 0;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

bool is_open(iconv_t converter) { return reinterpret_cast<std::intptr_t>(converter) != -1; }

class EncodedStream final : public ConvertingStream {
 public:
  EncodedStream(ByteStreamPtr input, const std::string& encoding, std::string path)
      : ConvertingStream(std::move(input), std::move(path)),
        encoding_(encoding),
        converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (!is_open(converter_)) throw ConfigError(fmt::format("'{}' is not an encoding that this system has", encoding));
  }
  ~EncodedStream() override { iconv_close(converter_); }

 private:
  bool convert(std::span<char>& in, std::span<char>& out) override {
    char* source = in.data();
    char* target = out.data();
    std::size_t source_left = in.size();
    std::size_t target_left = out.size();
    if (iconv(converter_, &source, &source_left, &target, &target_left) == SIZE_MAX && errno == EILSEQ) {
      fail(fmt::format("it is not valid {}. Set the option 'encoding' to the one that it was saved in.", encoding_));
    }
    in = in.last(source_left);
    out = out.last(target_left);
    return true;
  }

  std::string encoding_;
  iconv_t converter_;
};

}  // namespace

bool is_compressed(std::string_view head, const std::string& path) {
  const auto refuse = [&](std::string_view kind) {
    throw DataError(fmt::format("cannot read '{}': it is {}. Weir reads plain, gzip and zstd files.", path, kind));
  };
  if (head.starts_with("PK\x03\x04")) refuse("a zip archive or a spreadsheet");
  if (head.starts_with("\xfd\x37zXZ")) refuse("compressed with xz");
  if (head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY"))
    refuse("compressed with bzip2");
  return head.starts_with(gzip_signature) || head.starts_with(zstd_signature);
}

ByteStreamPtr decompress(ByteStreamPtr input, std::string_view head, const std::string& path) {
  if (head.starts_with(gzip_signature)) return std::make_unique<GzipStream>(std::move(input), path);
  return std::make_unique<ZstdStream>(std::move(input), path);
}

bool is_known_encoding(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return is_open(converter) && iconv_close(converter) == 0;
}

ByteStreamPtr convert_to_utf8(ByteStreamPtr input, const std::string& encoding, const std::string& path) {
  return std::make_unique<EncodedStream>(std::move(input), encoding, path);
}

}  // namespace weir
