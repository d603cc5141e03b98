#include "millrace/cluster/strand.hpp"

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {
namespace {

class Errand final : public Actor {
 public:
  Errand(std::function<void()> work, std::function<void(Mishap)> failed)
      : work_(std::move(work)), failed_(std::move(failed)) {}

  void on_start() override {
    self(this).stop();
    try {
      work_();
    } catch (...) {
      failed_(Mishap::current());
    }
  }

  void on_exception(const std::string& /*what*/) override {}

 private:
  std::function<void()> work_;
  std::function<void(Mishap)> failed_;
};

}  // namespace

Mishap Mishap::current() {
  try {
    throw;
  } catch (const Unavailable& error) {
    return {std::current_exception(), error.what(), true};
  } catch (...) {
    return {std::current_exception(), current_exception_text(), false};
  }
}

void Strand::run_errand(std::function<void()> work, std::function<void(Mishap)> failed) const {
  errands_->spawn<Errand>(std::move(work), std::move(failed));
}

}  // namespace millrace::detail
