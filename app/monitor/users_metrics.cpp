#include "millrace/app/monitor/users_metrics.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "millrace/app/metrics.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_series = 10'000;

struct Book {
  prometheus::Registry registry;
  std::mutex mutex;
  std::size_t series = 0;
};

// Never destroyed, since a node's threads may still count while the process exits.
Book& book() {
  static Book& instance = *new Book;
  return instance;
}

template <class Builder, class... Arguments>
auto* series_of(Builder builder, const std::string& name, const std::string& help, metrics::Labels labels,
                const Arguments&... arguments) try {
  if (name.starts_with("millrace_") || name.starts_with("process_")) throw Error{"its prefix is reserved"};
  if (labels.contains("le")) throw Error{"the label 'le' is reserved"};
  for (auto& [label, value] : labels) {
    if (!detail::is_utf8(value)) value = detail::inert(value);
  }
  // The library writes the help as it is.
  const std::string line = absl::StrReplaceAll(detail::inert(help), {{"\\", "\\\\"}});
  const std::scoped_lock lock{book().mutex};
  auto& family = builder.Name(name).Help(line).Register(book().registry);
  const bool is_new = !family.Has(labels);
  if (is_new && book().series == most_series)
    throw Error{fmt::format("there are {} series already", most_series)};
  auto& series = family.Add(labels, arguments...);
  book().series += is_new ? 1 : 0;
  return &series;
} catch (const std::exception& error) {
  throw SetupError{fmt::format("can't make the metric '{}': {}", name, error.what())};
}

std::vector<double> checked(const std::string& name, std::vector<double> bounds) {
  const auto is_finite = [](double bound) { return std::isfinite(bound); };
  if (!std::ranges::all_of(bounds, is_finite) ||
      std::ranges::adjacent_find(bounds, std::greater_equal{}) != bounds.end())
    throw SetupError{fmt::format("can't make the metric '{}': its bounds must be finite, and ascend", name)};
  return bounds;
}

}  // namespace

std::vector<prometheus::MetricFamily> detail::collect_users_metrics() { return book().registry.Collect(); }

namespace metrics {

Counter::Counter(const std::string& name, const std::string& help, const Labels& labels)
    : series_(series_of(prometheus::BuildCounter(), name, help, labels)) {}

void Counter::add(double amount) const { series_->Increment(amount); }

Gauge::Gauge(const std::string& name, const std::string& help, const Labels& labels)
    : series_(series_of(prometheus::BuildGauge(), name, help, labels)) {}

void Gauge::set(double value) const { series_->Set(value); }

void Gauge::add(double amount) const { series_->Increment(amount); }

Histogram::Histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
                     const Labels& labels)
    : series_(series_of(prometheus::BuildHistogram(), name, help, labels, checked(name, bounds))) {}

void Histogram::observe(double value) const { series_->Observe(value); }

}  // namespace metrics
}  // namespace millrace
