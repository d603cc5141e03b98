#include <boost/test/unit_test.hpp>
#include <caf/all.hpp>

#include "millrace/actors.hpp"
#include "tests/scheduling/slow_function_fixture.hpp"

namespace {

using TextRecord = millrace::Record<std::string, std::string>;
using TextActor = millrace::RecordActor<std::string, std::string, std::string, std::string>;

caf::behavior call_slow_function(TextActor* self, SlowFunctionFixture* fixture) {
  return TextActor::handlers([self, function = fixture->make_slow_function()](const TextRecord& record) {
    self->emit(record.key, function(*record.value));
  });
}

caf::behavior append_suffix(caf::event_based_actor* /*self*/) {
  return {[](const std::string& text) { return text + "!"; }};
}

caf::behavior request_from_children(TextActor* self) {
  const caf::actor child = self->spawn<caf::linked>(append_suffix);
  const caf::actor without_self = self->system().spawn(
      []() -> caf::behavior { return {[](const std::string& text) { return text + "?"; }}; });
  self->spawn([] {});
  self->spawn([](caf::event_based_actor* /*self*/) {});
  return TextActor::handlers([=](const TextRecord& record) {
    self->request(child, caf::infinite, *record.value).then([=](const std::string& first) {
      self->request(without_self, caf::infinite, first).then([=](const std::string& second) {
        self->emit(record.key, second);
      });
    });
  });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(child_actors, rig::Rig)

BOOST_AUTO_TEST_CASE(a_function_without_arguments_can_be_spawned) {
#if defined(__GLIBCXX__) && !defined(__clang__) && !defined(_GLIBCXX_ASSERTIONS)
#error "this test requires libstdc++'s assertions, which GCC enables at -O0"
#endif
  millrace::Topology topology{id};
  topology.stream<std::string, std::string>(topic("in")).actor(request_from_children, {}).to(topic("out"));
  const auto node = start(topology, "a");
  produce("in", {{"k", "v"}});
  node->wait_until_idle();
  BOOST_TEST((read("out") == rig::Pairs{{"k", "v!?"}}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(slow_functions, SlowFunctionFixture)

BOOST_AUTO_TEST_CASE(a_custom_actor_commits_regularly) {
  check_commits_and_stop([&](const TextStream& input) {
    return input.actor(call_slow_function, {}, static_cast<SlowFunctionFixture*>(this));
  });
}

BOOST_AUTO_TEST_SUITE_END()
