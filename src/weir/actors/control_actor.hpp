#pragma once

#include <weir/actors/cluster_context.hpp>
#include <weir/actors/messages.hpp>
#include <weir/actors/runtime.hpp>

namespace weir {

/// An actor that manages the cluster. It has a heartbeat, on which it repeats whatever may have been lost.
class ControlActor : public Actor {
 public:
  void on_alarm() override {
    if (now() < next_beat_) return;
    next_beat_ = now() + cluster().options().heartbeat;
    beat();
  }
  [[nodiscard]] std::optional<Nanos> alarm() const override { return next_beat_; }

 protected:
  ControlActor(ClusterContext& cluster, ClusterNode node, std::string name)
      : Actor(cluster.runtime(), node, std::move(name)),
        cluster_(cluster),
        next_beat_(now() + cluster.options().heartbeat) {}

  virtual void beat() = 0;
  [[nodiscard]] ClusterContext& cluster() const { return cluster_; }

 private:
  ClusterContext& cluster_;
  Nanos next_beat_;
};

}  // namespace weir
