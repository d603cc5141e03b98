#pragma once

#include <set>

#include "millrace/app/pipelines/catalog.hpp"
#include "millrace/app/pipelines/child.hpp"
#include "millrace/app/pipelines/properties.hpp"

namespace millrace::pipelines {

/// Such as "words.http": the step's application id, and the topic of the pipe after it.
std::string step_name(const std::string& stream, const std::string& label);

/// The step's name, unless its options give another id.
std::string application_of(const std::string& stream, const stored::Deployment::Step& step);

/// Throws SetupError for what no properties could put right, such as an unknown application.
void check_definition(const Definition& definition, const Catalog& catalog);

/// A stream's steps as command lines, and the topics between them.
struct Wiring {
  stored::Deployment deployment;
  /// The topics that each step reads.
  std::vector<std::set<std::string>> inputs;
  std::set<std::string> topics;
};

/// Asks each program for its inputs and outputs, and binds them. Throws SetupError.
Wiring wire(const std::string& stream, const Definition& definition, const Properties& properties,
            const Catalog& catalog, const Words& environment);

/// Makes the missing topics, and returns their names. So that a step can join its inputs, a new one gets as
/// many partitions as those that exist; others get `partitions`.
std::vector<std::string> make_topics(const Wiring& wiring, Log& log, std::int32_t partitions);

}  // namespace millrace::pipelines
