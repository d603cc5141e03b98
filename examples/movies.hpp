#pragma once

#include <charconv>
#include <cstdint>
#include <millrace/millrace.hpp>
#include <millrace/proto/schema_registry.hpp>
#include <stdexcept>
#include <string>

struct RawMovie {
  std::int64_t id = 0;
  /// Such as "Die Hard::1988".
  std::string title;
  std::string genre;
};
BOOST_DESCRIBE_STRUCT(RawMovie, (), (id, title, genre))

struct Movie {
  std::int64_t id = 0;
  std::string title;
  std::int32_t release_year = 0;
  std::string genre;
};
BOOST_DESCRIBE_STRUCT(Movie, (), (id, title, release_year, genre))

inline Movie parse_movie(const RawMovie& raw) {
  const std::size_t split = raw.title.rfind("::");
  Movie movie{raw.id, raw.title.substr(0, split), 0, raw.genre};
  const std::string year = split == std::string::npos ? "" : raw.title.substr(split + 2);
  const auto [end, error] = std::from_chars(year.data(), year.data() + year.size(), movie.release_year);
  if (error != std::errc{} || *end != 0) throw std::invalid_argument("the title has no year: " + raw.title);
  return movie;
}

/// Splits each title into a name and a year. The files in movies/ send a title without one to a dead-letter
/// topic.
inline millrace::Topology movies_topology() {
  using millrace::RegistryAvroSerde;
  millrace::Topology topology{"movies"};
  topology.stream<std::int64_t, RawMovie>("raw-movies", {.value_serde = RegistryAvroSerde<RawMovie>{}})
      .map_values(parse_movie)
      .to("movies", {.value_serde = RegistryAvroSerde<Movie>{}});
  return topology;
}
