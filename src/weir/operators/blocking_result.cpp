#include <weir/core/errors.hpp>
#include <weir/operators/blocking_result.hpp>
#include <weir/operators/spill_file.hpp>

namespace weir {
namespace {

class BlockingChannel final : public Channel {
 public:
  BlockingChannel(std::shared_ptr<ResultMemory> memory, std::shared_ptr<SpillFile> file, std::size_t consumers)
      : memory_(std::move(memory)), file_(std::move(file)) {
    // No consumer is running to set it, so batches are as large as the producer can keep one for each.
    capacity_rows = std::max<std::size_t>(256, (1 << 18) / consumers);
  }
  ~BlockingChannel() override { memory_->free += held_bytes_; }

  [[nodiscard]] ResultType type() const override { return ResultType::blocking; }

  bool try_push(Element& element) override {
    Stored& stored = stored_.emplace_back(Stored{.kind = element.kind, .watermark = element.watermark});
    if (!element.batch) return true;
    const BatchPtr batch = std::move(element.batch);
    if (!batch->can_spill()) {
      stored.batch = batch->copy();
      if (take_memory(batch->bytes())) return true;
      throw ConfigError(
          "a BLOCKING edge has outgrown the managed memory, and its records cannot be written to disk. "
          "Give their type a weir::Serde, or raise taskmanager.memory.managed.size.");
    }
    // Bytes are kept even in memory: their size is exact, and they pin none of the buffers that the rows came from.
    if (!prototype_) prototype_ = batch->empty_like(0);
    thread_local ByteWriter written;
    written.clear();
    batch->write(written);
    if (take_memory(written.size())) {
      stored.bytes = written.view();
    } else {
      stored.spilled = file_->append(written.view());
    }
    return true;
  }

  std::unique_ptr<ChannelReader> open_reader() override { return std::make_unique<Reader>(*this); }

 private:
  struct Stored {
    Element::Kind kind;
    Timestamp watermark;
    BatchPtr batch;
    Bytes bytes;
    std::optional<SpillFile::Extent> spilled;
  };

  class Reader final : public ChannelReader {
   public:
    explicit Reader(const BlockingChannel& channel) : channel_(channel) {}

    std::optional<Element::Kind> peek() override {
      return next_ == channel_.stored_.size() ? std::nullopt : std::optional(channel_.stored_[next_].kind);
    }

    Element pop() override {
      const Stored& stored = channel_.stored_[next_++];
      Element element{.kind = stored.kind, .watermark = stored.watermark};
      if (stored.batch) {
        element.batch = stored.batch->copy();
      } else if (stored.kind == Element::Kind::batch) {
        Bytes from_disk;
        if (stored.spilled) channel_.file_->read(*stored.spilled, from_disk);
        ByteReader in(stored.spilled ? from_disk : stored.bytes);
        element.batch = channel_.prototype_->read(in);
      }
      return element;
    }

   private:
    const BlockingChannel& channel_;
    std::size_t next_ = 0;
  };

  bool take_memory(std::size_t bytes) {
    const auto wanted = static_cast<std::int64_t>(bytes);
    if (memory_->free.fetch_sub(wanted) < wanted) {
      memory_->free += wanted;
      return false;
    }
    held_bytes_ += wanted;
    return true;
  }

  std::shared_ptr<ResultMemory> memory_;
  std::shared_ptr<SpillFile> file_;
  std::vector<Stored> stored_;
  BatchPtr prototype_;
  std::int64_t held_bytes_ = 0;
};

}  // namespace

std::vector<std::shared_ptr<Channel>> make_blocking_result(std::size_t consumers, std::shared_ptr<ResultMemory> memory,
                                                           FileSystem& files, std::string spill_path) {
  const auto file = std::make_shared<SpillFile>(files, std::move(spill_path));
  std::vector<std::shared_ptr<Channel>> channels(consumers);
  for (auto& channel : channels) channel = std::make_shared<BlockingChannel>(memory, file, consumers);
  return channels;
}

}  // namespace weir
