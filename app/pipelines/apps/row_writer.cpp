#include "millrace/app/pipelines/apps/row_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/app/safe_text.hpp"

namespace millrace::pipelines {

RowWriter::RowWriter(const Database& database, const std::string& table, const RowOptions& options,
                     const Frame& frame)
    : database_(database),
      table_(sql_name(table)),
      ignores_unknown_fields_(options.unknown_fields == "ignore"),
      format_names_(frame.format_names()),
      formats_(frame.formats()) {
  if (options.value_column) value_column_ = &database.column(*options.value_column);
  if (!options.key_column) return;
  key_column_ = &database.column(*options.key_column);
  if (key_column_ == value_column_) throw SetupError{"the key and the value need a column each"};
  delete_ = database.prepare(fmt::format("DELETE FROM {} WHERE {} = ?", table_, sql_name(key_column_->name)));
  try {
    upsert_of({key_column_});
  } catch (const SetupError& error) {
    throw SetupError{fmt::format("the key's column '{}' must be the primary key, or unique: {}",
                                 key_column_->name, error.what())};
  }
}

void RowWriter::write(const RecordView& record) {
  kept_.clear();
  columns_.clear();
  values_.clear();
  if (key_column_ != nullptr) {
    if (!record.key) throw FormatError{"it has no key"};
    add_whole(key_column_, formats_.key, format_names_.key, *record.key);
  }
  if (!record.value) {
    if (!delete_) throw FormatError{"it has no value, and deleting a row takes --key-column"};
    return delete_->run(values_);
  }
  if (value_column_ != nullptr) {
    add_whole(value_column_, formats_.value, format_names_.value, *record.value);
  } else {
    add_fields(*record.value);
  }
  upsert_of(columns_).run(values_);
}

void RowWriter::add_fields(std::string_view bytes) {
  simdjson::dom::object object;
  if (parse(formats_.value, bytes).get(object) != simdjson::SUCCESS)
    throw FormatError{"its value is not a JSON object; --value-column takes it whole"};
  for (const auto [name, json] : object) {
    const Column* column = database_.find(name);
    if (column == nullptr && !ignores_unknown_fields_)
      throw FormatError{fmt::format("the table has no column '{:.100}'", name)};
    if (column == nullptr || column->is_generated || column == key_column_) continue;
    if (std::ranges::count(columns_, column) > 0)
      throw FormatError{fmt::format("it has two fields for '{}'", column->name)};
    columns_.push_back(column);
    values_.push_back(value_of(json, kept_));
  }
  if (columns_.empty()) throw FormatError{"its value has no field for any column"};
}

void RowWriter::add_whole(const Column* column, const detail::TextFormat& format,
                          const std::string& format_name, std::string_view bytes) {
  columns_.push_back(column);
  std::string& text = kept_.emplace_back();
  format.append_text(text, bytes);
  if (format_name == "hex" || format_name == "base64" || !detail::is_utf8(text)) {
    values_.emplace_back(Blob{bytes});
  } else if (simdjson::dom::element number; format.shape() == detail::TextFormat::Shape::number &&
                                            parser_.parse(text).get(number) == simdjson::SUCCESS) {
    values_.push_back(value_of(number, kept_));
  } else {
    values_.emplace_back(std::string_view{text});
  }
}

simdjson::dom::element RowWriter::parse(const detail::TextFormat& format, std::string_view bytes) {
  std::string& text = kept_.emplace_back();
  format.append_text(text, bytes);
  simdjson::dom::element json;
  if (parser_.parse(text).get(json) != simdjson::SUCCESS)
    throw FormatError{"its value is not JSON; --value-column takes it whole"};
  return json;
}

Statement& RowWriter::upsert_of(const std::vector<const Column*>& columns) {
  constexpr std::size_t most_statements = 256;
  if (const auto known = upserts_.find(columns); known != upserts_.end()) return known->second;
  if (upserts_.size() == most_statements) upserts_.clear();

  std::vector<std::string> target;
  for (const Column& column : database_.columns()) {
    if (key_column_ != nullptr ? &column == key_column_ : column.in_primary_key)
      target.push_back(sql_name(column.name));
  }
  std::vector<std::string> names;
  std::vector<std::string> updates;
  for (const Column* column : columns) {
    names.push_back(sql_name(column->name));
    updates.push_back(fmt::format("{0} = ?{1}", names.back(), names.size()));
  }
  std::string sql = fmt::format("INSERT INTO {} ({}) VALUES ({})", table_, fmt::join(names, ", "),
                                fmt::join(std::string(names.size(), '?'), ", "));
  if (!target.empty())
    sql +=
        fmt::format(" ON CONFLICT ({}) DO UPDATE SET {}", fmt::join(target, ", "), fmt::join(updates, ", "));
  return upserts_.emplace(columns, database_.prepare(sql)).first->second;
}

}  // namespace millrace::pipelines
