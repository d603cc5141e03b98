#include "millrace/runtime/task/task_input.hpp"

#include <boost/test/unit_test.hpp>

using namespace millrace;
using namespace millrace::detail;

namespace {

/// A reader whose fetches bring no record, and get as far as the test says.
struct LaggingReader final : Reader {
  explicit LaggingReader(const Offset& given) : reached(given) {}

  std::span<const LogRecord> poll(std::size_t /*max_records*/, std::size_t /*max_bytes*/) override {
    return {};
  }
  [[nodiscard]] Offset position() const override { return reached; }

  const Offset& reached;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(task_input)

BOOST_AUTO_TEST_CASE(an_empty_input_is_waited_for_until_it_reaches_its_stable_end) {
  Offset reached = 0;
  TaskInput input{{"rows", 0}, 0,
                  {},          std::make_unique<LaggingReader>(reached),
                  false,       {{"rows", 0, 0}, {}, std::nullopt}};
  Ends ends;
  ends.cover({"rows", 0, 0});
  ends.set({2});
  input.set_round(std::make_shared<EndsRound>(ends));
  for (; reached <= 2; ++reached) {
    input.wake();
    BOOST_CHECK(input.advance() == (reached < 2 ? TaskInput::State::waiting : TaskInput::State::exhausted));
  }
}

BOOST_AUTO_TEST_SUITE_END()
