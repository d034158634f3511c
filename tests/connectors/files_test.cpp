#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <weir/connectors/files/file_listing.hpp>
#include <weir/connectors/files/file_sink.hpp>
#include <weir/connectors/files/line_source.hpp>
#include <weir/core/record_batch.hpp>

#include "tests/connectors/fake_subtask.hpp"

namespace weir::testing {
namespace {

using TextLines = std::vector<std::string>;

TextLines read_splits(const Source& source, const std::vector<Split>& splits, FileSystem& files,
                      std::size_t resume_every = 5000) {
  FakeSubtask subtask(files);
  TextLines lines;
  for (Split split : splits) {
    for (bool more = true; more;) {
      const auto reader = source.open(split, subtask);
      const ReadResult result = reader->read(resume_every);
      if (result.batch)
        std::ranges::copy(static_cast<RecordBatch<std::string>&>(*result.batch).records, std::back_inserter(lines));
      split.position = reader->position();
      more = result.status == ReadStatus::more;
    }
  }
  return lines;
}

TextLines lines_at(FileSystem& files, const std::string& path, int parallelism = 1) {
  const auto source = make_line_source(path, {.min_split_size = 1});
  return read_splits(*source, source->enumerate(FakeSubtask(files).job(), parallelism)->discover(), files);
}

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string zstd_packed(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

/// One attempt at a sink's subtask. A line's bucket is what precedes its colon.
struct SinkAttempt {
  SinkAttempt(FileSystem& files, const FileSinkOptions& options) : subtask(files) {
    const OperatorLogic logic = make_bucketed_file_sink(
        "/out",
        [](const Batch& batch, Buckets& buckets) {
          for (const std::string& line : static_cast<const RecordBatch<std::string>&>(batch).records) {
            buckets.lines_of(line.substr(0, line.find(':'))).append(line + "\n");
          }
        },
        options);
    sink = logic.make();
    sink->attach(subtask);
    sink->open();
    committer = logic.make_committer(subtask.job(), {});
  }

  void write(TextLines lines) const {
    auto batch = std::make_unique<RecordBatch<std::string>>();
    batch->records = std::move(lines);
    sink->process(0, std::move(batch)).rethrow();
  }

  std::vector<Bytes> checkpoint() {
    sink->flush().rethrow();
    return std::exchange(subtask.committables, {});
  }

  FakeSubtask subtask;
  std::unique_ptr<Operator> sink;
  std::unique_ptr<Committer> committer;
};

}  // namespace

TEST_CASE("each line is read once, wherever the files are cut") {
  MemoryFileSystem files;
  put_file(files, "/in/a", "one\r\n\ntwo\n" + std::string(400'000, 'x') + "\nthree");
  put_file(files, "/in/b/c", "a\nb\n\n\nc\nd\n");
  put_file(files, "/in/empty", "");
  put_file(files, "/in/_SUCCESS", "hidden\n");
  for (int parallelism = 1; parallelism < 12; ++parallelism) {
    CHECK(lines_at(files, "/in", parallelism) ==
          TextLines{"one", "", "two", std::string(400'000, 'x'), "three", "a", "b", "", "", "c", "d"});
    CHECK(lines_at(files, "/in/b/c", parallelism) == TextLines{"a", "b", "", "", "c", "d"});
  }
}

TEST_CASE("gzip and zstd files are read whole, and a damaged one is refused") {
  TextLines expected;
  std::string text;
  for (int line = 0; line < 30'000; ++line) text += expected.emplace_back(fmt::format("line {}", line * line)) + "\n";
  expected.emplace_back("last");
  for (const std::string& packed : {gzipped(text) + gzipped("last"), zstd_packed(text) + zstd_packed("last")}) {
    MemoryFileSystem files;
    put_file(files, "/in", packed);
    CHECK(lines_at(files, "/in", 3) == expected);
    put_file(files, "/in", packed.substr(0, packed.size() - 3));
    CHECK_THROWS_WITH_AS(lines_at(files, "/in"), doctest::Contains("cut short"), DataError);
    put_file(files, "/in", packed + "and more");
    CHECK_THROWS_AS(lines_at(files, "/in"), DataError);
  }
}

TEST_CASE("a watched folder gives each file once, across a restore") {
  MemoryFileSystem files;
  const FakeSubtask subtask(files);
  put_file(files, "/in/a.log", "a\n");
  const auto source = make_line_source("/in", {.monitor_interval = Duration(5), .path_pattern = ".*\\.log"});
  const auto first = source->enumerate(subtask.job(), 1);
  CHECK(read_splits(*source, first->discover(), files) == TextLines{"a"});
  put_file(files, "/in/b.log", "b\n");
  put_file(files, "/in/c.tmp", "c\n");
  const auto second = source->enumerate(subtask.job(), 1);
  second->restore(first->snapshot());
  CHECK(read_splits(*source, second->discover(), files) == TextLines{"b"});
  CHECK(second->discover().empty());
  CHECK_FALSE(source->bounded());
}

TEST_CASE("the file sink writes each line once, whenever the power fails") {
  struct PowerCut {};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    MemoryFileSystem files;
    int cuts = 0;
    files.before_change = [&](std::string_view /*operation*/, const std::string& /*path*/) {
      if (random.chance(0.02) && ++cuts < 8) throw PowerCut();
    };
    // The last completed checkpoint.
    int next = 0;
    std::vector<Bytes> committables;
    for (bool finished = false; !finished;) {
      try {
        SinkAttempt attempt(files, {.rolling = {.max_size = 12}});
        attempt.committer->commit(committables, false);
        attempt.committer->discard_uncommitted({});
        while (next < 30) {
          for (int line = next; line < next + 6; ++line) attempt.write({fmt::format("{}:{:02}", line % 2, line)});
          committables = attempt.checkpoint();
          next += 6;
          attempt.committer->commit(committables, false);
        }
        attempt.committer->discard_uncommitted({});
        finished = true;
      } catch (const PowerCut&) {
        files.cut_power(random);
      }
    }
    const TextLines lines = lines_at(files, "/out");
    REQUIRE(lines.size() == 30);
    REQUIRE(std::set(lines.begin(), lines.end()).size() == 30);
    REQUIRE(files.files().size() == list_input_files(files, "/out").size());
  }
}

TEST_CASE("parts roll by size and by age, and none shows before its commit") {
  MemoryFileSystem files;
  SinkAttempt attempt(files, {.rolling = {.max_size = 10, .max_age = Duration(100)}});
  attempt.write({"a:12", "a:34", "a:56"});
  attempt.subtask.clock.sleep_for(Duration(101));
  attempt.write({"a:78"});
  const std::vector<Bytes> committables = attempt.checkpoint();
  CHECK(lines_at(files, "/out").empty());
  attempt.committer->commit(committables, true);
  CHECK(list_input_files(files, "/out").size() == 3);
}

TEST_CASE("a bucket is marked once every subtask's watermark has passed it, also after a restart") {
  MemoryFileSystem files;
  const FileSinkOptions options{
      .success = SuccessPolicy{.delay = Duration(10),
                               .bucket_time = [](std::string_view bucket) { return std::stoll(std::string(bucket)); }}};
  const auto commit = [&](Timestamp fast_watermark, Timestamp slow_watermark, const TextLines& lines) {
    SinkAttempt fast(files, options);
    SinkAttempt slow(files, options);
    if (!lines.empty()) fast.write(lines);
    fast.subtask.input_watermark = fast_watermark;
    slow.subtask.input_watermark = slow_watermark;
    std::vector<Bytes> committables = fast.checkpoint();
    committables.push_back(slow.checkpoint().front());
    fast.committer->commit(committables, slow_watermark == max_timestamp);
  };
  commit(500, 110, {"100:a", "200:b"});
  CHECK_FALSE(files.stat("/out/100/_SUCCESS"));
  commit(500, 111, {});
  CHECK(files.stat("/out/100/_SUCCESS"));
  CHECK_FALSE(files.stat("/out/200/_SUCCESS"));
  commit(max_timestamp, max_timestamp, {});
  CHECK(files.stat("/out/200/_SUCCESS"));
  CHECK(files.files().size() == 4);
}

}  // namespace weir::testing
