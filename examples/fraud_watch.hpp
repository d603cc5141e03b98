#pragma once

#include <caf/all.hpp>
#include <cstdint>
#include <millrace/actors.hpp>
#include <numeric>
#include <string>
#include <vector>

/// A card's last five amounts, oldest first.
struct Recent {
  std::vector<std::int64_t> amounts;
};

template <>
struct millrace::DefaultSerde<Recent> {
  static void write(const Recent& recent, std::string& out) {
    for (const std::int64_t amount : recent.amounts) append_big_endian(out, amount);
  }
  static Recent read(std::string_view bytes) {
    Recent recent;
    for (ByteReader reader{bytes}; recent.amounts.size() * 8 < bytes.size();) {
      recent.amounts.push_back(reader.big_endian<std::int64_t>());
    }
    return recent;
  }
};

struct Score {
  std::int64_t amount = 0;
  std::vector<std::int64_t> earlier;
};

struct SetThreshold {
  double score = 0;
};

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(Score)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(SetThreshold)

/// Answers with how many times the card's usual amount a payment is. It knows nothing of Millrace.
inline caf::behavior scoring_actor(double without_history) {
  return {[=](const Score& payment) {
    const double sum = std::accumulate(payment.earlier.begin(), payment.earlier.end(), 0.0);
    return sum > 0 ? static_cast<double>(payment.amount) * static_cast<double>(payment.earlier.size()) / sum
                   : without_history;
  }};
}

inline constexpr double first_payments_score = 0;

using Payment = millrace::Record<std::string, std::int64_t>;

struct Rules {
  double threshold = 5;
};

using Watcher =
    caf::stateful_actor<Rules, millrace::RecordActor<std::string, std::int64_t, std::string, std::string>>;

inline caf::behavior watch(Watcher* self, const millrace::KeyValueHandle<std::string, Recent>& recent,
                           const caf::actor& scorer) {
  return Watcher::handlers(
      [=](const Payment& payment) {
        auto& amounts = self->store(recent).edit(payment.key.value()).amounts;
        self->request(scorer, std::chrono::seconds{5}, Score{payment.value.value(), amounts})
            .then([=](double score) {
              if (score > self->state.threshold)
                self->emit(payment.key, "unusual: " + std::to_string(*payment.value));
            });
        amounts.push_back(*payment.value);
        if (amounts.size() > 5) amounts.erase(amounts.begin());
      },
      [=](SetThreshold threshold) { self->state.threshold = threshold.score; });
}

inline millrace::Topology fraud_watch_topology(caf::actor_system& system,
                                               const millrace::ActorDirectory& watchers) {
  millrace::Topology topology{"fraud-watch"};
  const caf::actor scorer = system.spawn(scoring_actor, first_payments_score);
  const auto recent = topology.key_value_store<std::string, Recent>("recent");
  topology.stream<std::string, std::int64_t>("card-payments")
      .actor(watch, {.name = "watch", .stores = {recent}, .directory = watchers, .system = &system}, recent,
             scorer)
      .to("card-alerts");
  return topology;
}
