// Described structs, in JSON, in Avro and as stored.
#include <absl/time/time.h>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/proto/structs/json_time.hpp"
#include "millrace/proto/structs/shape.hpp"
#include "tests/fuzz/sample.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::string_literals;

template <CodecPtr (*Make)(const Type&)>
const Codec& codec() {
  static const CodecPtr made = Make(type_of<Sample>());
  return *made;
}

CodecPtr derived_avro(const Type& type) { return avro_codec(type, {}); }

/// The stored form tells any two values apart, such as 0.0 and -0.0.
void require_round_trip(const Codec& format, const Sample& sample, const std::string& bytes) {
  Sample again;
  format.read(bytes, &again);
  require_same(bytes_under(codec<stored_codec>(), again), bytes_under(codec<stored_codec>(), sample),
               "a struct is read as it was written");
}

bool json_struct(std::string_view input) {
  Sample sample;
  if (!accepts([&] { codec<json_codec>().read(input, &sample); })) return false;
  for (const Codec* format : {&codec<json_codec>(), &codec<derived_avro>(), &codec<stored_codec>()})
    require_round_trip(*format, sample, bytes_under(*format, sample));
  return true;
}

/// The command, which has only the schema, must agree with the struct's codec.
bool avro_struct(std::string_view input) {
  static const TextFormat command = command::avro_format(*codec<derived_avro>().schema());
  Sample sample;
  std::string bytes;
  if (!accepts([&] {
        codec<derived_avro>().read(input, &sample);
        // Writing refuses text that is not UTF-8.
        bytes = bytes_under(codec<derived_avro>(), sample);
      }))
    return false;
  require_round_trip(codec<derived_avro>(), sample, bytes);
  std::string json;
  // JSON has no nan or inf.
  if (!accepts([&] { json = bytes_under(codec<json_codec>(), sample); })) return true;
  std::string printed;
  command.append_text(printed, bytes);
  require_round_trip(codec<json_codec>(), sample, printed);
  require_same(command.from_text(json, printed), bytes, "the command writes the struct's bytes");
  return true;
}

bool stored_struct(std::string_view input) {
  Sample sample;
  bool is_read = false;
  // Unavailable is for a row that a newer program has migrated.
  accepts<Unavailable>([&] { is_read = accepts([&] { codec<stored_codec>().read(input, &sample); }); });
  if (is_read) require_round_trip(codec<stored_codec>(), sample, bytes_under(codec<stored_codec>(), sample));
  return is_read;
}

std::string before_migration() {
  std::string bytes;
  const Grown old{"CHF", 250, "ann"};
  stored_codec(type_of<Grown>())->write(&old, bytes);
  return bytes;
}

bool migrated_struct(std::string_view input) {
  static const CodecPtr format = stored_codec(type_of<Migrated>());
  Migrated account;
  bool is_read = false;
  accepts<Unavailable>([&] { is_read = accepts([&] { format->read(input, &account); }); });
  return is_read;
}

/// The format that a manifest has for a store.
bool stored_format(std::string_view input) {
  static const std::string present = "count, string to " + shape_of(type_of<Sample>());
  const bool fits = format_fits(input, present);
  require(fits || input != present, "a format fits itself");
  return fits;
}

/// The usual times are read and written by hand, and must be as Abseil has them.
bool json_time(std::string_view input) {
  bool is_read = false;
  for (const auto& [per_second, decimals] : {std::pair{1, "0"}, {1000, "3"}, {1'000'000'000, "9"}}) {
    const absl::Duration tick = absl::Seconds(1) / per_second;
    absl::Time theirs;
    const bool they_read =
        !input.contains('\0') && absl::ParseTime(absl::RFC3339_full, std::string{input}, &theirs, nullptr);
    std::int64_t ticks = 0;
    const std::int64_t unit = per_second;
    if (!accepts([&] { ticks = parse_time(input, unit, {}); })) {
      require(!they_read || absl::AbsDuration(theirs - absl::UnixEpoch()) > absl::Hours(24 * 365 * 290) ||
                  (input.size() > 10 && input[10] == ' '),
              "a time that Abseil reads is read");
      continue;
    }
    is_read = true;
    require(they_read ? absl::Floor(theirs - absl::UnixEpoch(), tick) == tick * ticks
                      : input.contains(' ') && !input.contains('\0'),
            "a time is read as Abseil reads it");
    std::string text;
    append_time(text, ticks, per_second);
    require_same(text,
                 absl::FormatTime("%E4Y-%m-%dT%H:%M:%E"s + decimals + "SZ",
                                  absl::UnixEpoch() + (tick * ticks), absl::UTCTimeZone()),
                 "a time is written as Abseil writes it");
  }
  return is_read;
}

std::string json_with(const std::string& member) {
  std::string json = bytes_under(codec<json_codec>());
  return json.insert(json.size() - 1, "," + member);
}

}  // namespace

Targets struct_targets() {
  Sample full;
  full.account = Migrated{"ann", 2.5};
  full.small = 1;
  return {
      {"json_struct",
       json_struct,
       {bytes_under(codec<json_codec>(), full),
        json_with(R"("large":"12","small":2.0,"placed":1715938200123,"more":[{"x":null}],"note":null)")},
       {json_with(R"("amount":1.2345678901234568e20)"), json_with(R"("amount":-0.0)")}},
      {"avro_struct", avro_struct, {bytes_under(codec<derived_avro>(), full)}},
      {"stored_struct", stored_struct, {bytes_under(codec<stored_codec>(), full)}},
      {"migrated_struct", migrated_struct, {before_migration()}},
      {"stored_format",
       stored_format,
       {"count, string to " + shape_of(type_of<Sample>())},
       {"count, string to struct{(migrated from);}", "count, string to struct{(migrated from):;}"}},
      {"json_time",
       json_time,
       {"2024-05-17T09:30:00.123Z", "1969-12-31T23:59:60-01:30", "2024-02-29 09:30:00.123456789+00:00"},
       {"2024-05-17T09:30:00Z\0more"s}},
  };
}

}  // namespace millrace::fuzz
