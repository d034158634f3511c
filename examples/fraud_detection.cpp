// Keyed state and timers: a thief tries a card with a tiny payment, and makes a large one within a minute.

#include <cstdint>

#include <weir/weir.hpp>

#include "example.hpp"

namespace weir::examples {
namespace {

struct Payment {
  int account = 0;
  Timestamp time = 0;
  std::int64_t cents = 0;
};

class FraudDetector {
 public:
  void open(RuntimeContext& context) { suspect_until_ = context.value_state<Timestamp>("suspect until"); }

  void operator()(const Payment& payment, KeyedContext<int, Payment>& context) const {
    if (const auto until = suspect_until_.value()) {
      // The timer waits for a watermark, which may be some way behind this record.
      if (payment.cents >= 500'00 && payment.time <= *until) context.collect(payment);
      context.delete_event_time_timer(*until);
      suspect_until_.clear();
    }
    if (payment.cents <= 1'00) {
      suspect_until_.update(payment.time + 60'000);
      context.register_event_time_timer(payment.time + 60'000);
    }
  }

  /// Forgets an account that has gone quiet, so that state does not grow for ever.
  void on_timer(Timestamp /*time*/, KeyedContext<int, Payment>& /*context*/) const { suspect_until_.clear(); }

 private:
  ValueState<Timestamp> suspect_until_;
};

}  // namespace

void fraud_detection(Environment& env, const Arguments& /*arguments*/) {
  env.from_elements<Payment>({
                                 {1, 0, 25'00},
                                 {2, 5'000, 50},
                                 {3, 10'000, 99},
                                 {2, 20'000, 740'00},  // Fraud.
                                 {1, 30'000, 10},
                                 {1, 40'000, 12'00},
                                 {1, 50'000, 900'00},  // An ordinary payment came between.
                                 {3, 90'000, 650'00},  // More than a minute later.
                                 {4, 95'000, 1},
                                 {4, 99'000, 999'00},  // Fraud.
                             })
      .assign_timestamps_and_watermarks(
          WatermarkStrategy<Payment>::for_monotonous_timestamps().with_timestamp_assigner(&Payment::time))
      .key_by(&Payment::account)
      .process<Payment>(FraudDetector{})
      .name("Fraud detector")
      .print([](const Payment& payment, Line& line) {
        line << "alert: account " << payment.account << " paid " << payment.cents / 100 << " at " << payment.time / 1000
             << " s";
      });
}

}  // namespace weir::examples
