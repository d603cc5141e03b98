#pragma once

#include <boost/test/unit_test.hpp>
#include <millrace/runtime/testing/test_driver.hpp>
#include <optional>
#include <string>
#include <vector>

using Text = std::string;
using MaybeText = std::optional<std::string>;
using Lines = std::vector<std::string>;

inline void write(millrace::TestDriver& driver, const Text& topic, MaybeText key, MaybeText value,
                  millrace::Timestamp time = 0) {
  driver.write<Text, Text>(topic, {std::move(key), std::move(value), time});
}

inline void enqueue(millrace::TestDriver& driver, const Text& topic, MaybeText key, MaybeText value,
                    millrace::Timestamp time = 0) {
  driver.enqueue<Text, Text>(topic, {std::move(key), std::move(value), time});
}

/// A topic's new records, as `key=value`.
template <class V = Text>
Lines lines_of(millrace::TestDriver& driver, const Text& topic) {
  Lines lines;
  for (const auto& record : driver.read<Text, V>(topic)) {
    lines.push_back(millrace::detail::text_of(record.key) + "=" + millrace::detail::text_of(record.value));
  }
  return lines;
}

inline void check_lines(const Lines& actual, const Lines& expected) {
  BOOST_TEST(actual == expected, boost::test_tools::per_element());
}

/// Checks that the action throws an Error whose text has all of these parts.
template <class Action>
void check_error(Action action, const Lines& parts) {
  Text what = "nothing was thrown";
  try {
    action();
  } catch (const millrace::Error& error) {
    what = error.what();
  }
  for (const Text& part : parts) BOOST_TEST(what.contains(part), "'" << part << "' is not in: " << what);
}
