#include <atomic>
#include <latch>
#include <set>

#include <doctest/doctest.h>

#include <weir/core/errors.hpp>
#include <weir/core/executor.hpp>
#include <weir/core/memory_file_system.hpp>

#include "tests/support/temporary_folder.hpp"

namespace weir {
namespace {

void check_behaves_as_a_file_system(FileSystem& files, const std::string& root) {
  files.make_folders(root + "/a/b");
  files.write_file(root + "/a/z", "hello");
  files.write_atomically(root + "/a/y", "first");
  files.write_atomically(root + "/a/y", "second");
  CHECK(files.read_file(root + "/a/y") == "second");
  CHECK_THROWS_WITH_AS(files.write_file(root + "/a/z", ""), doctest::Contains("/a/z': File exists"), IoError);
  CHECK_THROWS_WITH_AS(std::ignore = files.open(root + "/none"), doctest::Contains("/none': No such file"), IoError);

  std::string names;
  for (const FileInfo& entry : files.list(root + "/a")) names += name_of(entry.path) + (entry.is_folder ? "/" : "");
  CHECK(names == "b/yz");
  std::string tail(9, ' ');
  CHECK(files.open(root + "/a/z")->read(3, tail) == 2);

  auto lock = files.try_lock(root + "/a");
  CHECK(lock != nullptr);
  CHECK(files.try_lock(root + "/a") == nullptr);
  lock = nullptr;
  CHECK(files.try_lock(root + "/a") != nullptr);

  files.remove(root + "/a");
  files.remove(root + "/a");
  CHECK_FALSE(files.stat(root + "/a/z").has_value());
}

TEST_CASE("the local and the simulated file system behave alike") {
  const testing::TemporaryFolder folder;
  check_behaves_as_a_file_system(local_file_system(), folder.path());
  MemoryFileSystem memory;
  check_behaves_as_a_file_system(memory, "/data");
}

TEST_CASE("a power cut keeps what was synced, and may lose or tear the rest") {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    MemoryFileSystem files;
    files.write_atomically("/safe", "kept");
    files.create("/risky")->append("ab");
    Random random(seed);
    files.cut_power(random);
    REQUIRE(files.read_file("/safe") == "kept");
    outcomes.insert(files.stat("/risky") ? files.read_file("/risky") : "gone");
  }
  CHECK(outcomes == std::set<std::string>{"gone", "", "a", "ab"});
}

TEST_CASE("a path's scheme is dropped if it is 'file', and refused otherwise") {
  CHECK(local_path("file:///tmp/x/") == "/tmp/x");
  CHECK(local_path("file:/tmp") == "/tmp");
  CHECK(local_path("a/b://c") == "a/b://c");
  CHECK_THROWS_WITH_AS(std::ignore = local_path("hdfs://host/x"), doctest::Contains("'hdfs'"), ConfigError);
}

TEST_CASE("a thread pool finishes its work, and the work that it posts, before it goes") {
  std::atomic<int> done = 0;
  {
    const auto pool = make_thread_pool(3);
    Executor& executor = *pool;
    for (int i = 0; i < 100; ++i) executor.post([&] { executor.post([&] { ++done; }); });
  }
  CHECK(done == 100);
}

TEST_CASE("a thread pool ends its idle threads, and starts others for later work") {
  struct Farewell {
    std::latch& ended;
    ~Farewell() { ended.count_down(); }
  };
  std::latch started(3);
  std::latch ended(3);
  std::latch ran_later(1);
  const auto pool = make_thread_pool(3, std::chrono::milliseconds(1));
  for (int i = 0; i < 3; ++i) {
    pool->post([&] {
      thread_local const Farewell farewell{ended};
      started.arrive_and_wait();
    });
  }
  ended.wait();
  pool->post([&] { ran_later.count_down(); });
  ran_later.wait();
  CHECK(ran_later.try_wait());
}

}  // namespace
}  // namespace weir
