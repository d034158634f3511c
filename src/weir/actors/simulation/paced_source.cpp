#include <weir/actors/simulation/paced_source.hpp>
#include <weir/core/random.hpp>

namespace weir {
namespace {

class PacedReader final : public SplitReader {
 public:
  PacedReader(std::unique_ptr<SplitReader> reader, Clock& clock, Nanos usual, std::uint64_t seed)
      : reader_(std::move(reader)),
        clock_(clock),
        random_(seed),
        longest_(random_.between(usual.count(), 3 * usual.count())) {}

  ReadResult read(std::size_t max_rows) override {
    ReadResult result = reader_->read(max_rows);
    if (result.batch) clock_.sleep_for(Nanos(random_.between(0, longest_)));
    return result;
  }
  [[nodiscard]] Bytes position() const override { return reader_->position(); }

 private:
  std::unique_ptr<SplitReader> reader_;
  Clock& clock_;
  Random random_;
  std::int64_t longest_;
};

class PacedSource final : public Source {
 public:
  PacedSource(std::shared_ptr<const Source> source, Nanos usual, std::uint64_t seed)
      : source_(std::move(source)), usual_(usual), seed_(seed) {}

  [[nodiscard]] bool bounded() const override { return source_->bounded(); }
  [[nodiscard]] bool can_wait() const override { return source_->can_wait(); }
  [[nodiscard]] std::unique_ptr<SplitEnumerator> enumerate(const JobContext& job, int parallelism) const override {
    return source_->enumerate(job, parallelism);
  }
  [[nodiscard]] std::unique_ptr<SplitReader> open(const Split& split, OperatorContext& context) const override {
    return std::make_unique<PacedReader>(source_->open(split, context), *context.job().services.clock, usual_,
                                         seed_ ^ checksum(split.position));
  }

 private:
  std::shared_ptr<const Source> source_;
  Nanos usual_;
  std::uint64_t seed_;
};

}  // namespace

std::shared_ptr<const Source> make_paced_source(std::shared_ptr<const Source> source, Nanos time_for_a_batch,
                                                std::uint64_t seed) {
  return std::make_shared<PacedSource>(std::move(source), time_for_a_batch, seed);
}

}  // namespace weir
