#include "millrace/actors/operators/source.hpp"

#include <fmt/core.h>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/bad_record.hpp"
#include "millrace/actors/operators/key_checker.hpp"

namespace millrace::detail {

SourceOperator::SourceOperator(OperatorContext& context, const SourceConfig& config)
    : Operator(context), config_(config) {
  if (!config.reads_users_topic) return;
  config_.key_serde = config.key_serde.get_topic_serde(context.topic_use().for_key());
  config_.value_serde = config.value_serde.get_topic_serde(context.topic_use());
  const KeyPlacement& placement = context.placement();
  if (placement.partition_count > 1 && (placement.meets_repartition || placement.sample)) {
    key_checker_ = std::make_unique<KeyChecker>(context, config.key_serde);
    keys_until_check_ = 1;
  }
}

SourceOperator::~SourceOperator() = default;

std::size_t SourceOperator::process(std::size_t /*port*/, Batch& /*batch*/, std::size_t /*begin*/,
                                    std::size_t end) {
  return end;
}

void SourceOperator::run_key_checker(const void* key, std::string_view topic_bytes) {
  keys_until_check_ = 1;  // in case the check throws
  keys_until_check_ = key_checker_->check_key(key, topic_bytes);
}

void throw_unreadable(const char* part, const AnySerde& serde, const std::exception* error) {
  if (!may_blame_record(error)) throw;
  throw FormatError(fmt::format("the {} can't be read as {}: {}", part, serde.format(),
                                error != nullptr ? error->what() : current_exception_text()));
}

void throw_negative_timestamp(Timestamp timestamp) {
  throw FormatError(fmt::format(
      "the record's timestamp is {}: give the source a timestamp extractor to supply one", timestamp));
}

}  // namespace millrace::detail
