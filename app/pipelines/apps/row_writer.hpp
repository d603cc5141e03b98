#pragma once

#include <simdjson.h>

#include <map>

#include "millrace/app/pipelines/apps/values.hpp"

namespace millrace::pipelines {

struct RowOptions {
  std::optional<std::string> key_column;
  /// Without it, a value is a JSON object with a field for each column.
  std::optional<std::string> value_column;
  std::string unknown_fields = "refuse";
};

/// Upserts and deletes a table's rows as records say.
class RowWriter {
 public:
  /// Throws SetupError if the options don't fit the table.
  RowWriter(const Database& database, const std::string& table, const RowOptions& options,
            const Frame& frame);

  /// Throws FormatError, having changed nothing, for a record that does not fit.
  void write(const RecordView& record);

 private:
  void add_fields(std::string_view bytes);
  void add_whole(const Column* column, const detail::TextFormat& format, const std::string& format_name,
                 std::string_view bytes);
  simdjson::dom::element parse(const detail::TextFormat& format, std::string_view bytes);
  Statement& upsert_of(const std::vector<const Column*>& columns);

  const Database& database_;
  std::string table_;
  const Column* key_column_ = nullptr;
  const Column* value_column_ = nullptr;
  bool ignores_unknown_fields_;
  command::FormatNames format_names_;
  detail::TopicText formats_;
  std::optional<Statement> delete_;
  std::map<std::vector<const Column*>, Statement> upserts_;

  // The row in hand.
  simdjson::dom::parser parser_;
  std::deque<std::string> kept_;
  std::vector<const Column*> columns_;
  std::vector<Value> values_;
};

}  // namespace millrace::pipelines
