#include "millrace/actors/operators/key_checker.hpp"

#include <fmt/core.h>

#include <utility>

#include "millrace/actors/operators/key_sample.hpp"
#include "millrace/proto/error_values.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

// A task samples each of its first keys, and then one per interval. A prime avoids resonance with periodic
// keys.
constexpr std::uint64_t fully_sampled_key_count = 4096;
constexpr std::uint64_t key_sample_interval = 251;

constexpr std::size_t max_key_text_bytes = 200;

}  // namespace

KeyChecker::KeyChecker(const OperatorContext& context, const AnySerde& key_serde)
    : context_(context),
      key_serde_(key_serde),
      partition_(context.partition()),
      window_bytes_(key_serde.window_bytes()) {
  const KeyPlacement& placement = context.placement();
  if (placement.meets_repartition) partitioner_.emplace(context);
  if (placement.sample) identity_serde_ = placement.sample->get_identity_serde(key_serde);
}

std::uint64_t KeyChecker::check_key(const void* key, std::string_view topic_bytes) {
  if (partitioner_) check_against_repartition(key, topic_bytes);
  if (identity_serde_ && --keys_until_sample_ == 0) {
    keys_until_sample_ = ++sampled_key_count_ < fully_sampled_key_count ? 1 : key_sample_interval;
    check_against_sample(key, topic_bytes);
  }
  return partitioner_ ? 1 : std::exchange(keys_until_sample_, 1);
}

void KeyChecker::check_against_repartition(const void* key, std::string_view topic_bytes) {
  const std::string_view stored = key_serde_.is_built_in() ? topic_bytes : serialize_key(key_serde_, key);
  const std::int32_t expected = partitioner_->get_partition(stored, window_bytes_);
  if (expected == partition_) return;
  throw_misplaced_key(
      key, fmt::format("but a repartition sends it to partition {}", expected),
      "Its producer uses other key bytes, another schema id or another partitioner than murmur2. Change the "
      "producer, read the topic as a global table, or read it as a stream and call repartition() on it");
}

void KeyChecker::check_against_sample(const void* key, std::string_view topic_bytes) {
  const KeyPlacement& placement = context_.placement();
  std::string_view identity = serialize_key(identity_serde_, key);
  identity.remove_suffix(identity_serde_.window_bytes());
  topic_bytes.remove_suffix(window_bytes_);
  const std::optional<std::string> conflict = placement.sample->add_key(
      {identity, topic_bytes, get_current_topic(), partition_, placement.partition_count});
  if (!conflict) return;
  throw_misplaced_key(
      key, *conflict,
      "The producers use different key bytes, schema ids or partitioners. Make them agree, or "
      "read each input as a stream and call repartition() on it");
}

std::string_view KeyChecker::serialize_key(const AnySerde& serde, const void* key) {
  scratch_.clear();
  serde.write_value(key, scratch_);
  return scratch_;
}

std::string_view KeyChecker::get_current_topic() const {
  return context_.info_of({no_time, context_.current}).topic;
}

std::string KeyChecker::describe_key(const void* key) {
  const std::string_view bytes = serialize_key(key_serde_, key);
  if (const auto forms = key_serde_.forms()) {
    if (const Converter to_text = forms->converter(Form::stored, Form::text, {})) {
      std::string text;
      to_text(bytes, text);
      if (text.size() <= max_key_text_bytes) return text;
      return "'" + excerpt(text) + "'";
    }
  }
  if (key_serde_.has_value_type(typeid(std::int64_t)))
    return std::to_string(*static_cast<const std::int64_t*>(key));
  if (key_serde_.has_value_type(typeid(std::int32_t)))
    return std::to_string(*static_cast<const std::int32_t*>(key));
  return "'" + excerpt(bytes) + "'";
}

void KeyChecker::throw_misplaced_key(const void* key, std::string_view conflict, std::string_view remedy) {
  throw SetupError{
      fmt::format("the key {} is in partition {} of the topic '{}', {}, so '{}' would miss records. {}",
                  describe_key(key), partition_, get_current_topic(), conflict,
                  context_.placement().keyed_operator, remedy)};
}

}  // namespace millrace::detail
