#pragma once

#include <boost/test/unit_test.hpp>
#include <string>

/// Checks that the call throws this error, with these words.
template <class Thrown, class Call>
void expect_error(const std::string& words, Call call) {
  try {
    static_cast<void>(call());
    BOOST_ERROR("nothing was thrown; expected: " + words);
  } catch (const Thrown& error) {
    BOOST_TEST(std::string{error.what()}.contains(words), error.what() << "; expected: " << words);
  }
}

template <class Serde, class T>
std::string written(const Serde& serde, const T& value) {
  std::string bytes;
  serde.write(value, bytes);
  return bytes;
}
