#pragma once

#include <exception>
#include <map>

#include "millrace/actors/bad_record.hpp"
#include "millrace/actors/operator.hpp"
#include "millrace/actors/outbox.hpp"
#include "millrace/state/journal.hpp"

namespace millrace::detail {

/// Those of docs/formats/dead-letters.md. `index` is the record's place in its pack.
std::string letter_headers(const BadRecord& bad, std::uint32_t index, std::string_view application,
                           ReplayHazards hazards);

/// Turns the failures of one actor's operators into dead letters. An actor has one only if those are on.
class RecordGuard {
 public:
  RecordGuard(const DeadLetters& policy, Outbox& outbox)
      : policy_(policy), topic_(outbox.letter_topic(policy.topic)) {}

  Journal& journal() { return journal_; }

  /// Throws if the innermost attempt can't stand.
  void check() const;

  /// Call while handling the exception. Undoes the innermost attempt and sends the record in hand to the
  /// dead-letter topic, or else throws, as every attempt around this one then does.
  void reject(OperatorContext& context, const std::exception* error);

 private:
  void replace_with_letter(OperatorContext& context, const std::exception* error);

  const DeadLetters& policy_;
  Outbox::Topic& topic_;
  Journal journal_;
  std::exception_ptr halt_;
  /// Each operator's last letter, which stands for all that fails there of the same source record.
  std::map<const OperatorContext*, Origin> last_sent_;
};

}  // namespace millrace::detail
