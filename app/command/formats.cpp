#include "millrace/app/command/formats.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::command {
namespace {

using detail::TextFormat;

constexpr std::string_view known_formats =
    "string, json, int8 to int64, float32, float64, hex, base64, registry[:FILE], avro:FILE or "
    "protobuf:FILE; "
    "add @SIZE or @session for a windowed key";

absl::string_view stripped(std::string_view text) {
  return absl::StripAsciiWhitespace({text.data(), text.size()});
}

TextFormat hex_format() {
  return {[](std::string_view text, std::string& out) {
            const absl::string_view digits = stripped(text);
            if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit))
              throw FormatError{"it is not pairs of hexadecimal digits"};
            out += absl::HexStringToBytes(digits);
          },
          [](std::string_view bytes, std::string& out) {
            out += absl::BytesToHexString({bytes.data(), bytes.size()});
          },
          TextFormat::Shape::words};
}

TextFormat base64_format() {
  return {[](std::string_view text, std::string& out) {
            std::string bytes;
            if (!absl::Base64Unescape(stripped(text), &bytes)) throw FormatError{"it is not base64"};
            out += bytes;
          },
          [](std::string_view bytes, std::string& out) {
            out += absl::Base64Escape({bytes.data(), bytes.size()});
          },
          TextFormat::Shape::words};
}

TextFormat schema_format(const std::string& name, const TopicUse& use) {
  using Halves = std::pair<std::string, std::string>;
  const auto [source, message] = Halves{absl::StrSplit(name, absl::MaxSplits('#', 1))};
  const auto [kind, file] = Halves{absl::StrSplit(source, absl::MaxSplits(':', 1))};
  if (kind == "registry") return registry_format(file, message, use);
  if (kind == "avro" && !file.empty()) return avro_format(read_schema(file, "AVRO"));
  if (kind == "protobuf" && !file.empty())
    return protobuf_format(read_schema(file, "PROTOBUF"), message, false);
  throw SetupError{fmt::format("there is no format '{}'; take {}", name, known_formats)};
}

}  // namespace

TextFormat named_format(const std::string& name, const TopicUse& use) {
  if (const std::size_t at = name.rfind('@');
      at != std::string::npos && name.find_first_of("./", at) == std::string::npos) {
    std::optional<std::chrono::milliseconds> size;
    if (const std::string window = name.substr(at + 1); window != "session") parse_word(window, size);
    return named_format(name.substr(0, at), use)
        .in_windows(size ? std::optional{size->count()} : std::nullopt);
  }
  if (auto scalar = TextFormat::of_scalar(name)) return std::move(*scalar);
  if (name == "json") return json_format();
  if (name == "hex") return hex_format();
  if (name == "base64") return base64_format();
  try {
    return schema_format(name, use);
  } catch (const FormatError& error) {
    throw SetupError{fmt::format("the format '{}' can't be used: {}", name, error.what())};
  }
}

FormatNames& add_format_options(Command& command) {
  auto& names = command.keep<FormatNames>();
  const Words examples{"string",  "json",    "int8", "int16",  "int32",   "int64",
                       "float32", "float64", "hex",  "base64", "registry"};
  command.option("-V,--value-format", names.value, "FORMAT", std::string{known_formats}).examples = examples;
  command.option("-K,--key-format", names.key, "FORMAT", "The same; both are string by default").examples =
      examples;
  return names;
}

void add_separator_option(Command& command, std::string& separator, std::string help) {
  command.add({"-s,--key-separator", "TEXT", std::move(help), [&separator](const std::string& text) {
                 if (text.empty()) throw SetupError{"is empty"};
                 separator = absl::StrReplaceAll(text, {{"\\t", "\t"}});
               }});
}

}  // namespace millrace::command
