#include "millrace/actors/record_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "millrace/proto/newer_format.hpp"

namespace millrace::detail {
namespace {

constexpr std::string_view letter_version = "1";
constexpr std::size_t longest_cause = 1000;

[[noreturn]] void throw_no_letter(std::string_view cause, std::string_view why) {
  throw Error(fmt::format("{} (no dead letter can stand for this: {})", cause, why));
}

}  // namespace

std::string letter_headers(const BadRecord& bad, std::uint32_t index, std::string_view application,
                           ReplayHazards hazards) {
  std::string headers{bad.original.headers};
  append_header(headers, "millrace.version", letter_version);
  append_header(headers, "millrace.cause", bad.cause.substr(0, longest_cause));
  append_header(headers, "millrace.operator", bad.operator_name);
  append_header(headers, "millrace.topic", bad.topic);
  append_header(headers, "millrace.partition", std::to_string(bad.partition));
  append_header(headers, "millrace.offset", std::to_string(bad.offset));
  append_header(headers, "millrace.index", std::to_string(index));
  append_header(headers, "millrace.application", application);
  append_header(headers, "millrace.may-duplicate", hazards.may_duplicate ? "1" : "0");
  append_header(headers, "millrace.may-overwrite", hazards.may_overwrite ? "1" : "0");
  return headers;
}

bool may_blame_record(const std::exception* error) {
  return dynamic_cast<const EnvironmentError*>(error) == nullptr &&
         dynamic_cast<const NewerFormat*>(error) == nullptr &&
         dynamic_cast<const std::bad_alloc*>(error) == nullptr;
}

// A processor may have caught the exception of one that it forwarded to.
void RecordGuard::check() const {
  if (halt_) std::rethrow_exception(halt_);
  journal_.check();
}

void RecordGuard::reject(OperatorContext& context, const std::exception* error) {
  if (halt_) std::rethrow_exception(halt_);
  try {
    replace_with_letter(context, error);
  } catch (...) {
    halt_ = std::current_exception();
    throw;
  }
}

void RecordGuard::replace_with_letter(OperatorContext& context, const std::exception* error) {
  if (!may_blame_record(error)) throw;
  const std::string_view cause =
      error != nullptr ? error->what() : "an exception that is not a std::exception";
  const Trace& trace = *context.current;
  RecordView original;
  if (!RecordCursor{trace.original}.next(original))
    throw_no_letter(cause, "no source record's bytes came with it");
  if (!journal_.recording()) throw_no_letter(cause, journal_.why_forgone());

  const RecordInfo info = context.info_of({original.timestamp, &trace});
  const BadRecord bad{context.name(), cause, error, info.topic, info.partition, info.offset, original};
  if (policy_.handler && policy_.handler(bad) == Verdict::halt) throw;
  std::string headers = letter_headers(bad, trace.origin.index, policy_.application,
                                       policy_.find_hazards(bad.topic, bad.operator_name));
  RecordView letter{original.key, original.value, topic_.acceptable(original.timestamp), headers};
  try {
    topic_.check(0, letter);
  } catch (const Error& refusal) {
    throw_no_letter(cause, refusal.what());
  }

  journal_.undo();
  journal_.put_off([this, &context, letter, headers = std::move(headers), origin = trace.origin]() mutable {
    if (std::exchange(last_sent_[&context], origin) == origin) return;
    letter.headers = headers;
    topic_.append(topic_.partition_of(letter.key, 0, context.partition()), letter);
    context.drop(DropReason::dead_letter);
  });
}

}  // namespace millrace::detail
