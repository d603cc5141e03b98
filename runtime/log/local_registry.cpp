#include "millrace/runtime/log/local_registry.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"

namespace millrace::detail {
namespace {

constexpr std::int64_t registry_format_version = 1;

constexpr const char* tables = R"(
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS schemas (id INTEGER PRIMARY KEY, type TEXT, text TEXT, UNIQUE (type, text));
  CREATE TABLE IF NOT EXISTS subjects (subject TEXT, id INTEGER, UNIQUE (subject, id));
  CREATE TABLE IF NOT EXISTS imports (id INTEGER, name TEXT, imported INTEGER, UNIQUE (id, name));
  PRAGMA user_version = 1;
  COMMIT;)";

class LocalRegistry final : public SchemaRegistry {
 public:
  explicit LocalRegistry(std::string path) : path_(std::move(path)) {}

  Schema schema_of(std::int32_t id, const TopicUse& /*use*/) override {
    Schema schema = with_database([&](Sqlite& database) { return load(database, id); });
    if (schema.id == 0)
      throw FormatError{fmt::format("the local schema registry has no schema with the id {}", id)};
    return schema;
  }

  Schema latest(const TopicUse& use) override {
    Schema schema = with_database([&](Sqlite& database) {
      return load(database, database.number("SELECT id FROM subjects WHERE subject = ? ORDER BY rowid DESC",
                                            use.subject()));
    });
    if (schema.id == 0)
      throw FormatError{fmt::format("the local schema registry has no subject '{}'", use.subject())};
    return schema;
  }

  Schema writer_for(const Schema& wanted, const TopicUse& use) override {
    return with_database([&](Sqlite& database) {
      const std::string subject = use.subject();
      Schema& known = writers_[fmt::format("{} {} {}", subject, use.imitator, wanted.text)];
      if (known.id != 0) return known;
      std::map<std::string, std::int64_t> imported;
      std::int64_t id = store(database, wanted, imported);
      if (use.imitator.empty()) {
        database.run("INSERT OR IGNORE INTO subjects VALUES (?, ?)", subject, id);
      } else if (const auto producers = database.number(
                     "SELECT id FROM subjects WHERE subject = ? ORDER BY id = ? DESC, rowid DESC", subject,
                     id)) {
        id = producers;
      }
      return known = load(database, id);
    });
  }

 private:
  static std::int64_t store(Sqlite& database, const Schema& schema,
                            std::map<std::string, std::int64_t>& imported) {
    database.run("INSERT OR IGNORE INTO schemas (type, text) VALUES (?, ?)", schema.type, schema.text);
    const std::int64_t id =
        database.number("SELECT id FROM schemas WHERE type = ? AND text = ?", schema.type, schema.text);
    for (const Schema& reference : schema.references) {
      if (!imported.contains(reference.name)) imported[reference.name] = store(database, reference, imported);
      database.run("INSERT OR REPLACE INTO imports VALUES (?, ?, ?)", id, reference.name,
                   imported[reference.name]);
    }
    return id;
  }

  static Schema load(Sqlite& database, std::int64_t id) {
    std::set<std::string> seen;
    return load(database, id, seen);
  }

  static Schema load(Sqlite& database, std::int64_t id, std::set<std::string>& seen) {
    Schema schema;
    if (Query row = database.query("SELECT type, text FROM schemas WHERE id = ?", id); row.next()) {
      schema = {.type = std::string{row.bytes(0)},
                .text = std::string{row.bytes(1)},
                .id = static_cast<std::int32_t>(id)};
    }
    for (Query row = database.query("SELECT name, imported FROM imports WHERE id = ? ORDER BY rowid", id);
         row.next();)
      schema.references.push_back(
          {.name = std::string{row.bytes(0)}, .id = static_cast<std::int32_t>(row.number(1))});
    for (Schema& reference : schema.references) {
      if (!seen.insert(reference.name).second) continue;
      std::string name = std::move(reference.name);
      reference = load(database, reference.id, seen);
      reference.name = std::move(name);
    }
    return schema;
  }

  template <class Use>
  Schema with_database(Use use) {
    const std::scoped_lock lock{mutex_};
    try {
      if (!database_) {
        database_.emplace(path_);
        const std::int64_t version = database_->number("PRAGMA user_version");
        if (version == 0) {
          database_->run_script(tables);
        } else {
          check_format_version(path_, version, registry_format_version);
        }
      }
      return use(*database_);
    } catch (const Error& error) {
      database_.reset();
      throw Unavailable{fmt::format("the local schema registry can't be used: {}", error.what())};
    }
  }

  std::string path_;
  std::mutex mutex_;
  std::optional<Sqlite> database_;
  std::map<std::string, Schema> writers_;
};

}  // namespace

std::shared_ptr<SchemaRegistry> open_local_registry(const std::string& path) {
  return std::make_shared<LocalRegistry>(path.empty() ? ":memory:" : path);
}

}  // namespace millrace::detail
