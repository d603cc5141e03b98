#pragma once

#include <map>
#include <string>

#include "scenario.hpp"

namespace scenarios {

/// Rewrites one step's output after another, so that outputs which compare as equal are equal.
class Canonical {
 public:
  /// With `any_order`, a sequence is compared as a multiset.
  Canonical(const Scenario& scenario, bool any_order) : sinks_(scenario.sinks()), any_order_(any_order) {}

  Output operator()(Output output);

 private:
  std::vector<Row> changes(const std::string& topic, const std::vector<Row>& updates);

  std::map<std::string, std::string> sinks_;
  bool any_order_;
  std::map<std::string, std::map<Text, Text>> tables_;
};

}  // namespace scenarios
