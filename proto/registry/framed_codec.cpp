#include <fmt/core.h>

#include <atomic>
#include <limits>
#include <map>
#include <mutex>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/registry/registry.hpp"
#include "millrace/proto/structs/codec.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t frame_size = 5;

/// How records with one id are read, or why they can't be.
struct Reading {
  CodecPtr codec{};
  std::string misfit{};
};

class FramedCodec final : public Codec {
 public:
  FramedCodec(CodecPtr body, TopicUse use) : body_(std::move(body)), use_(std::move(use)) {}

  [[nodiscard]] std::string format() const override { return body_->format() + " with a schema id"; }

  void write(const void* value, std::string& out) const override {
    if (!can_write_) find_writer();
    out.append(frame_);
    writer_->write(value, out);
  }

  void read(std::string_view bytes, void* value) const override {
    if (bytes.size() < frame_size || bytes[0] != 0)
      throw FormatError{"it does not start with a zero byte and a four-byte schema id"};
    const auto id = ByteReader{bytes.substr(1)}.big_endian<std::int32_t>();
    (body_->needs_writers_schema() ? reader_for(id) : *body_).read(bytes.substr(frame_size), value);
  }

 private:
  Schema fetch_writer_schema() const {
    if (use_.schema_id <= 0) return use_.registry->writer_for(*body_->schema(), use_);
    try {
      return use_.registry->schema_of(use_.schema_id, use_);
    } catch (const FormatError& error) {
      throw Unavailable{
          fmt::format("the application partitions the keys of the topic '{}' by a schema id, but {}",
                      use_.topic, error.what())};
    }
  }

  void find_writer() const {
    const Schema schema = fetch_writer_schema();
    const std::scoped_lock lock{mutex_};
    if (can_write_) return;
    try {
      writer_ = body_->needs_writers_schema() && !use_.imitator.empty() ? body_->under(schema, true) : body_;
    } catch (const FormatError& error) {
      throw Unavailable{
          fmt::format("keys can't be placed as in the topic '{}', whose schema has the id {}: {}", use_.topic,
                      schema.id, error.what())};
    }
    frame_.assign(1, 0);
    append_big_endian(frame_, schema.id);
    can_write_ = true;
  }

  const Codec& reader_for(std::int32_t id) const {
    std::unique_lock lock{mutex_};
    auto known = readers_.find(id);
    if (known == readers_.end()) {
      lock.unlock();
      Reading reading = reading_under(use_.registry->schema_of(id, use_));
      lock.lock();
      known = readers_.emplace(id, std::move(reading)).first;
    }
    if (!known->second.codec)
      throw FormatError{
          fmt::format("its schema, with the id {}, does not fit: {}", id, known->second.misfit)};
    return *known->second.codec;
  }

  Reading reading_under(const Schema& schema) const {
    try {
      return {.codec = body_->under(schema, false)};
    } catch (const FormatError& error) {
      return {.misfit = error.what()};
    }
  }

  CodecPtr body_;
  TopicUse use_;
  mutable std::mutex mutex_;
  mutable std::map<std::int32_t, Reading> readers_;
  /// The two below never change once it is set.
  mutable std::atomic<bool> can_write_ = false;
  mutable std::string frame_;
  mutable CodecPtr writer_;
};

}  // namespace

std::string Codec::layout() const {
  const Schema& own = *schema();
  return fmt::format("{} {:08x}", own.type,
                     partition_for(own.text, std::numeric_limits<std::int32_t>::max()));
}

CodecPtr framed_codec(CodecPtr body, const TopicUse& use) {
  if (!use.registry)
    throw SetupError{fmt::format("{} needs a schema registry: set --schema-registry-url", body->format())};
  if (use.on_schema) use.on_schema(*body->schema());
  return std::make_shared<FramedCodec>(std::move(body), use);
}

}  // namespace millrace::detail
