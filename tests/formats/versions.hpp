#pragma once

#include <millrace/proto/json.hpp>

// One struct, as successive programs have it.
struct First {
  std::string owner;
  std::int64_t cents = 0;
};
BOOST_DESCRIBE_STRUCT(First, (), (owner, cents))

struct Grown {
  std::string currency = "EUR";
  std::int64_t cents = 0;
  std::string owner;

  static constexpr std::array fields_with_defaults{"currency"};
};
BOOST_DESCRIBE_STRUCT(Grown, (), (currency, cents, owner))

struct Renamed {
  std::string holder;
  std::int64_t cents = 0;
};
BOOST_DESCRIBE_STRUCT(Renamed, (), (holder, cents))

struct Migrated {
  std::string holder;
  double euros = 0;

  static Migrated migrate(const Grown& old) { return {old.owner, static_cast<double>(old.cents) / 100}; }
};
BOOST_DESCRIBE_STRUCT(Migrated, (), (holder, euros))
