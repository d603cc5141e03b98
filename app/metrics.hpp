#pragma once

#include <map>
#include <string>
#include <vector>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
}  // namespace prometheus

/// Your own series, which every node in the process adds to its /metrics page. Each class is a handle: those
/// with the same name and labels, and their copies, share one series, which lasts as long as the process.
/// Make one once, and use it from any thread. They are no part of a commit, so a record that is processed
/// again after a failure counts again.
///
/// Constructors throw SetupError for a name that Prometheus does not accept, that starts with "millrace_" or
/// "process_", or that a metric of another kind has, and beyond 10,000 series.
namespace millrace::metrics {

using Labels = std::map<std::string, std::string>;

class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const Labels& labels = {});

  /// A negative amount is ignored.
  void add(double amount = 1) const;

 private:
  prometheus::Counter* series_;
};

class Gauge {
 public:
  Gauge(const std::string& name, const std::string& help, const Labels& labels = {});

  void set(double value) const;
  void add(double amount) const;

 private:
  prometheus::Gauge* series_;
};

class Histogram {
 public:
  /// `bounds` are the buckets' upper limits, in ascending order.
  Histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
            const Labels& labels = {});

  void observe(double value) const;

 private:
  prometheus::Histogram* series_;
};

}  // namespace millrace::metrics
