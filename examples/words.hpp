#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

inline char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

inline std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](char letter) { return lower_letter(letter); });
  return text;
}

/// ASCII letters, digits and the underscore, as in the regular expression `\w`.
inline bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

/// The words of a line, in lower case.
inline std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  words.reserve(16);
  for (std::size_t start = 0, end = 0; start < line.size(); start = ++end) {
    while (end < line.size() && is_word_letter(line[end])) ++end;
    if (end == start) continue;
    for (char& letter : words.emplace_back(line.substr(start, end - start))) letter = lower_letter(letter);
  }
  return words;
}
