#pragma once

#include <string>
#include <utility>

#include <weir/api/stream.hpp>

namespace weir {

/// The settings of the source, transformation or sink that was just added. Each returns the stream or sink again.
template <class Self>
class OperatorSettings {
 public:
  explicit OperatorSettings(detail::Stream stream) : stream_(std::move(stream)) {}

  Self name(const std::string& name) const {
    stream_.set_name(name);
    return self();
  }
  /// Fixes the operator's id, so that its state is found again in a job that has changed.
  Self uid(std::string uid) const {
    stream_.set_uid(std::move(uid));
    return self();
  }
  /// Takes the state stored under this id, of 32 hexadecimal digits.
  Self uid_hash(std::string hash) const {
    stream_.set_uid_hash(std::move(hash));
    return self();
  }
  Self set_parallelism(int parallelism) const {
    stream_.set_parallelism(parallelism);
    return self();
  }
  /// The number of key groups, beyond which its state cannot be rescaled.
  Self set_max_parallelism(int key_groups) const {
    stream_.set_max_parallelism(key_groups);
    return self();
  }
  Self disable_chaining() const {
    stream_.node("disable_chaining").chaining = Chaining::never;
    return self();
  }
  Self start_new_chain() const {
    stream_.node("start_new_chain").chaining = Chaining::head;
    return self();
  }
  Self slot_sharing_group(std::string group) const {
    stream_.node("slot_sharing_group").slot_sharing_group = std::move(group);
    return self();
  }
  /// Subtasks with the same index in one group run in the same slot.
  Self co_location_group(std::string group) const {
    stream_.node("co_location_group").co_location_group = std::move(group);
    return self();
  }
  Self set_resources(Resources minimum, Resources preferred) const {
    stream_.set_resources(minimum, preferred);
    return self();
  }
  Self set_managed_memory_weight(int weight) const {
    stream_.set_managed_memory_weight(weight);
    return self();
  }
  /// For a function that blocks, which would otherwise hold up other subtasks.
  Self on_own_thread() const {
    stream_.node("on_own_thread").logic.own_thread = true;
    return self();
  }

  [[nodiscard]] const detail::Stream& untyped() const { return stream_; }

 protected:
  detail::Stream stream_;

 private:
  [[nodiscard]] Self self() const { return Self(stream_); }
};

class DataSink : public OperatorSettings<DataSink> {
 public:
  using OperatorSettings::OperatorSettings;
};

}  // namespace weir
