#include <weir/actors/messages.hpp>

namespace weir {
namespace {

std::string_view kind_of_command(const TaskCommand& command) {
  return std::visit(
      Handle{[](const TriggerCheckpoint&) { return "a checkpoint's trigger"; },
             [](const AbortCheckpoint&) { return "a checkpoint's abort"; },
             [](const ConfirmCheckpoint&) { return "a checkpoint's confirmation"; },
             [](const SplitAssignment&) { return "an assignment of splits"; },
             [](const DrainSource&) { return "an order to drain"; }, [](const CancelTask&) { return "a cancellation"; },
             [](const FailTask&) { return "a failure"; }},
      command);
}

}  // namespace

void post(const Address& to, Message message, Address sender, FencingToken token) {
  to->post(std::make_shared<const Letter>(Letter{std::move(message), std::move(sender), token}));
}

std::string_view kind_of(const Letter& letter) {
  if (const auto* order = std::get_if<CommandTask>(&letter.message)) return kind_of_command(order->command);
  return std::visit(
      Handle{[](const LeaderElected&) { return "news of the leader"; },
             [](const ReportSlots&) { return "a slot report"; },
             [](const AllocateSlot&) { return "a slot allocation"; }, [](const DeployTask&) { return "a deployment"; },
             [](const OfferSlots&) { return "a slot offer"; }, [](const FreeSlots&) { return "a release of slots"; },
             [](const Heartbeat&) { return "a heartbeat"; }, [](const TaskUpdate&) { return "a task's update"; },
             [](const auto&) { return "a message"; }},
      letter.message);
}

bool is_doorbell(const Letter& letter) { return std::holds_alternative<DoorbellRang>(letter.message); }

}  // namespace weir
