#include <doctest/doctest.h>

#include <weir/checkpoint/barrier_aligner.hpp>

namespace weir {
namespace {

std::shared_ptr<const Barrier> numbered_barrier(CheckpointId id, CheckpointKind kind = CheckpointKind::checkpoint) {
  return std::make_shared<Barrier>(Barrier{.id = id, .kind = kind});
}

TEST_CASE("a channel waits behind its barrier until every other has delivered it or ended") {
  BarrierAligner aligner(3, true);
  aligner.arrived(0, numbered_barrier(1));
  aligner.ended(1);
  CHECK(aligner.blocked(0));
  CHECK_FALSE(aligner.blocked(2));
  CHECK(aligner.take_aligned() == nullptr);
  aligner.arrived(2, numbered_barrier(1));
  CHECK(aligner.take_aligned()->id == 1);
  CHECK_FALSE(aligner.blocked(0));
  CHECK(aligner.take_aligned() == nullptr);
}

TEST_CASE("a newer barrier frees the channels that waited for an older one, which is then ignored") {
  BarrierAligner aligner(3, true);
  aligner.arrived(0, numbered_barrier(1));
  aligner.arrived(1, numbered_barrier(2));
  aligner.arrived(2, numbered_barrier(1));
  CHECK_FALSE(aligner.blocked(0));
  CHECK(aligner.blocked(1));
  CHECK_FALSE(aligner.blocked(2));
}

TEST_CASE("an aborted checkpoint blocks nothing, even if its barriers come later") {
  BarrierAligner aligner(2, true);
  aligner.abort(1);
  aligner.arrived(0, numbered_barrier(1));
  CHECK_FALSE(aligner.blocked(0));
  aligner.arrived(1, numbered_barrier(1));
  CHECK(aligner.take_aligned() == nullptr);
}

TEST_CASE("at least once, only a savepoint holds a channel back") {
  BarrierAligner aligner(2, false);
  aligner.arrived(0, numbered_barrier(1));
  CHECK_FALSE(aligner.blocked(0));
  aligner.arrived(0, numbered_barrier(2, CheckpointKind::savepoint));
  CHECK(aligner.blocked(0));
}

}  // namespace
}  // namespace weir
