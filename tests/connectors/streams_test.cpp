#include <array>
#include <cstdio>
#include <semaphore>
#include <string>
#include <vector>

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <weir/connectors/socket/socket_source.hpp>
#include <weir/core/record_batch.hpp>

#include "tests/connectors/table_fixture.hpp"
#include "tests/support/operator_harness.hpp"
#include "tests/support/temporary_folder.hpp"

namespace weir::testing {
namespace {

/// A port of the test's own on the loopback interface. It refuses connections until it listens.
struct LoopbackPort {
  LoopbackPort() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    REQUIRE(bind(descriptor, reinterpret_cast<sockaddr*>(&address), size) == 0);
    getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    number = ntohs(address.sin_port);
  }
  ~LoopbackPort() { close(descriptor); }

  int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  int number = 0;
};

struct SocketClient {
  explicit SocketClient(int port) : source(make_socket_source("127.0.0.1", port)) {
    subtask.wake = [this] { woken.release(); };
    reader = source->open({}, subtask);
  }

  /// Waits for the next lines. None means the end.
  Lines next() {
    while (true) {
      const ReadResult result = reader->read(10);
      if (result.batch && result.batch->size() > 0)
        return static_cast<RecordBatch<std::string>&>(*result.batch).records;
      if (result.status == ReadStatus::finished) return {};
      if (result.status == ReadStatus::waiting) woken.acquire();
    }
  }

  std::counting_semaphore<> woken{0};
  FakeSubtask subtask{local_file_system()};
  std::shared_ptr<const Source> source;
  std::unique_ptr<SplitReader> reader;
};

/// Sends standard output to a file while `work` runs.
template <class Function>
void with_output_to(const std::string& path, Function work) {
  struct Redirection {
    int saved = dup(STDOUT_FILENO);
    ~Redirection() {
      std::fflush(stdout);
      dup2(saved, STDOUT_FILENO);
      close(saved);
    }
  };
  std::fflush(stdout);
  const Redirection redirection;
  const int file = open(path.c_str(), O_WRONLY);
  dup2(file, STDOUT_FILENO);
  close(file);
  work();
}

void print_one_row(const std::string& path) {
  const Schema schema{{"s", DataType::string()},
                      {"ok", DataType::boolean()},
                      {"at", DataType::timestamp(3)},
                      {"xs", DataType::array(DataType::integer())}};
  TableFixture t(schema, {{"connector", "print"}, {"print-identifier", "out"}});
  t.subtask.info.index = 1;
  t.subtask.info.parallelism = 2;
  const auto sink = open_table_sink(std::make_shared<CatalogTable>(t.table), {}, t.context).logic.make();
  sink->attach(t.subtask);
  sink->open();
  const std::vector<std::vector<Value>> rows{{Value(), Value(true), Value(60'000), Value::nested({Value(1), Value()})}};
  with_output_to(path, [&] {
    sink->process(0, ColumnBatch::from_rows(types_of(schema), rows, {RowKind::remove}).copy()).rethrow();
  });
}

}  // namespace

TEST_CASE("the socket source gives whole lines as they arrive, and ends with the connection") {
  const LoopbackPort port;
  listen(port.descriptor, 1);
  SocketClient client(port.number);
  const int server = accept(port.descriptor, nullptr, nullptr);
  CHECK(client.reader->read(10).status == ReadStatus::waiting);
  REQUIRE(send(server, "one\r\ntw", 7, 0) == 7);
  CHECK(client.next() == Lines{"one"});
  REQUIRE(send(server, "o", 1, 0) == 1);
  close(server);
  CHECK(client.next() == Lines{"two"});
  CHECK(client.next().empty());
}

TEST_CASE("a socket source that waits can be closed") {
  const LoopbackPort port;
  listen(port.descriptor, 1);
  SocketClient client(port.number);
  const int server = accept(port.descriptor, nullptr, nullptr);
  client.reader.reset();
  char byte = 0;
  CHECK(recv(server, &byte, 1, 0) == 0);
  close(server);
}

TEST_CASE("a refused connection names the address") {
  const LoopbackPort port;
  SocketClient client(port.number);
  CHECK_THROWS_WITH_AS(client.next(), doctest::Contains("cannot connect to 127.0.0.1:"), ConfigError);
}

TEST_CASE("the print connector spells rows as Flink does, and reports a full disk") {
  const TemporaryFolder folder;
  print_one_row(folder.write("out", ""));
  CHECK(local_file_system().read_file(folder / "out") == "out:2> -D[null, true, 1970-01-01T00:01, [1, null]]\n");
  CHECK_THROWS_WITH_AS(print_one_row("/dev/full"), doctest::Contains("No space left"), PermanentError);
}

TEST_CASE("the blackhole's digest depends on the final table alone") {
  const auto digest_of = [](const std::vector<std::vector<Value>>& rows, const std::vector<RowKind>& kinds) {
    const TableFixture t({{"n", DataType::integer()}}, {{"connector", "blackhole"}, {"digest", "true"}});
    const OperatorLogic logic = open_table_sink(std::make_shared<CatalogTable>(t.table), {}, t.context).logic;
    OperatorHarness harness(logic);
    harness.process(ColumnBatch::from_rows(std::array{DataType::integer()}, rows, kinds).copy());
    const std::vector<Bytes> committables = harness.finish().committables;
    const TemporaryFolder folder;
    with_output_to(folder.write("out", ""),
                   [&] { logic.make_committer(t.subtask.job(), {})->commit(committables, true); });
    return local_file_system().read_file(folder / "out");
  };
  using enum RowKind;
  const std::string plain = digest_of({{Value(1)}, {Value(2)}}, {});
  CHECK(plain.starts_with("t: 2 rows, digest "));
  CHECK(plain ==
        digest_of({{Value(2)}, {Value(3)}, {Value(3)}, {Value(1)}}, {insert, insert, update_before, update_after}));
  CHECK(plain != digest_of({{Value(1)}, {Value(3)}}, {}));
}

}  // namespace weir::testing
