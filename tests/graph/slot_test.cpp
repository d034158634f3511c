#include <doctest/doctest.h>

#include <weir/graph/leader_election.hpp>
#include <weir/graph/slot_manager.hpp>
#include <weir/graph/slot_pool.hpp>

namespace weir {
namespace {

constexpr JobId older_job{{1}};
constexpr JobId newer_job{{2}};

SlotTable empty_table(int slots, std::uint64_t version = 1) {
  return {.version = version, .owners = std::vector<std::optional<JobId>>(slots)};
}

TEST_CASE("a job gets no slot until it can have its minimum") {
  SlotManager slots(1, 5);
  slots.report(0, empty_table(3));
  slots.require(older_job, {.minimum = 2, .wanted = 2});
  slots.require(newer_job, {.minimum = 2, .wanted = 2});
  const auto grants = slots.assign();
  REQUIRE(grants.size() == 2);
  CHECK(grants[0].job == older_job);
  CHECK(grants[1].job == older_job);
  CHECK(slots.shortfall() == 1);
}

TEST_CASE("a grant that is never confirmed is made again under a new id") {
  SlotManager slots(1, 5);
  slots.report(0, empty_table(1));
  slots.require(older_job, {.minimum = 1, .wanted = 1});
  const AllocationId first = slots.assign().at(0).allocation;
  slots.report(0, empty_table(1));
  CHECK(slots.assign().empty());
  slots.beat();
  slots.beat();
  CHECK(slots.assign().at(0).allocation != first);
}

TEST_CASE("a slot report that was overtaken is ignored") {
  SlotManager slots(1, 5);
  slots.report(0, {.version = 2, .owners = {older_job}});
  slots.report(0, empty_table(1, 1));
  slots.require(newer_job, {.minimum = 1, .wanted = 1});
  CHECK(slots.assign().empty());
}

TEST_CASE("an expected TaskManager covers a shortfall until it is lost") {
  SlotManager slots(1, 2);
  slots.expect(7, 4);
  slots.require(older_job, {.minimum = 4, .wanted = 4});
  CHECK(slots.assign().empty());
  CHECK(slots.shortfall() == 0);
  CHECK(slots.beat().empty());
  CHECK(slots.beat().empty());
  CHECK(slots.beat() == std::vector{7});
  CHECK(slots.shortfall() == 4);
}

TEST_CASE("subtasks of one shared slot share a lease, which is free when the last has left") {
  SlotPool pool(1, 5);
  CHECK(pool.offer(0, 1, std::vector<AllocationId>{10, 11}).refused == std::vector<AllocationId>{11});
  const SlotLease lease = pool.acquire(0);
  CHECK(pool.acquire(0) == lease);
  pool.release(lease);
  CHECK_FALSE(pool.fits({1}));
  pool.release(lease);
  CHECK(pool.fits({1}));
  CHECK_FALSE(pool.fits({0, 1}));
}

TEST_CASE("a lost lease is refused when its TaskManager comes back") {
  SlotPool pool(2, 1);
  const std::vector<AllocationId> offered{10};
  pool.offer(0, 1, offered);
  CHECK(pool.beat().empty());
  CHECK(pool.beat().size() == 1);
  CHECK(pool.offer(0, 1, offered).refused == offered);
  CHECK(pool.size() == 0);
}

TEST_CASE("only a newer offer can take a lease away") {
  SlotPool pool(2, 5);
  pool.offer(0, 2, std::vector<AllocationId>{10});
  CHECK(pool.offer(0, 1, {}).lost.empty());
  CHECK(pool.offer(0, 3, {}).lost.size() == 1);
}

TEST_CASE("a standby takes over from a silent leader, with a higher token") {
  LeaderElection election(2);
  CHECK(election.contend(0) == 1);
  for (int beat = 0; beat < 10; ++beat) {
    CHECK_FALSE(election.contend(1));
    CHECK(election.contend(0) == 1);
  }
  CHECK_FALSE(election.contend(1));
  CHECK_FALSE(election.contend(1));
  CHECK(election.contend(1) == 2);
  CHECK_FALSE(election.contend(0));
}

}  // namespace
}  // namespace weir
