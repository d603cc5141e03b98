#pragma once

#include <cctype>
#include <millrace/millrace.hpp>
#include <optional>
#include <string>

/// Upper-cases each value, marks it with a header, and writes it to a topic named after its own.
inline millrace::Topology routing_topology() {
  const auto upper_case = [](auto& record, auto& context) {
    if (record.value) {
      for (char& letter : *record.value)
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    record.headers.push_back({"processed-by", "upper-case"});
    context.forward(std::move(record));
  };
  const auto beside_source = [](const std::string& /*key*/, const std::optional<std::string>& /*value*/,
                                const millrace::RecordInfo& info) {
    return std::string{info.topic} + "_uppercase";
  };

  millrace::Topology topology{"routing"};
  topology.stream<std::string, std::string>({"greetings", "questions"})
      .process<std::string, std::string>(upper_case)
      .to(beside_source);
  return topology;
}
