#include "millrace/app/pipelines/definition.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

#include "millrace/app/pipelines/properties.hpp"
#include "millrace/proto/errors.hpp"

namespace {

using namespace millrace::pipelines;

std::string outline(const std::string& text) {
  const Definition definition = parse_definition(text);
  std::string out = definition.source ? "<" + definition.source->name + ">" : "";
  for (const Step& step : definition.steps) {
    out += "(" + step.label + "/" + step.app;
    for (const StepOption& option : step.options) out += " " + option.name + "[" + option.value + "]";
    out += ")";
  }
  if (definition.destination) out += "<" + definition.destination->name + ">";
  return out + (definition.side_by_side ? " unbound" : "");
}

std::string value_of(const std::string& written) {
  return parse_definition("a --v=" + written + " | b").steps.at(0).options.at(0).value;
}

std::string error_of(const std::string& text) {
  try {
    parse_definition(text);
  } catch (const millrace::SetupError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

BOOST_AUTO_TEST_SUITE(definitions)

BOOST_AUTO_TEST_CASE(shapes) {
  BOOST_TEST(outline("a") == "(a/a)");
  BOOST_TEST(outline("a --x=1 --y.z=--2|b-c|d") == "(a/a x[1] y.z[--2])(b-c/b-c)(d/d)");
  BOOST_TEST(outline("one: a | two:a") == "(one/a)(two/a)");
  BOOST_TEST(outline(":s.tap>a --x='1'>:out") == "<s.tap>(a/a x[1])<out>");
  BOOST_TEST(outline(":in > :out") == "<in>(bridge/bridge)<out>");
  BOOST_TEST(outline("a --x=,|| b || c") == "(a/a x[,])(b/b)(c/c) unbound");
  BOOST_TEST(outline("\xEF\xBB\xBF a\r\n\t--x=1\r\n\r\n| b\r\n") == "(a/a x[1])(b/b)");
}

BOOST_AUTO_TEST_CASE(quotes) {
  BOOST_TEST(value_of("'a | b > c; d\ne'") == "a | b > c; d\ne");
  BOOST_TEST(value_of("'name=''Ada'''") == "name='Ada'");
  BOOST_TEST(value_of(R"("say ""no"", it's ''ok''")") == R"(say "no", it's ''ok'')");
  BOOST_TEST(value_of("''") == "");
  for (const char* kept : {"'a'+b", "b+'a c'", "'a'+'b'", "f(x,'a | b')", "$(id)`id`\\n", "a=b", "é*"})
    BOOST_TEST(value_of(kept) == kept);
}

BOOST_AUTO_TEST_CASE(any_quoted_text_is_read_back) {
  std::mt19937 random{8};
  const std::string letters = "'\"|>;: \n\\$()-=a";
  for (int round = 0; round < 2000; ++round) {
    const char quote = round % 2 == 0 ? '\'' : '"';
    std::string value;
    std::string written(1, quote);
    for (auto size = random() % 12; size > 0; --size) {
      value += letters[random() % letters.size()];
      written.append(value.back() == quote ? 2 : 1, value.back());
    }
    BOOST_REQUIRE_EQUAL(value_of(written + quote), value);
  }
}

// The caret belongs where the case has a '^'.
BOOST_AUTO_TEST_CASE(a_mistake_has_a_caret_at_its_place) {
  const std::vector<std::pair<std::string, std::string>> cases{{"^", "name of an application"},
                                                               {"a | ^", "name of an application"},
                                                               {"a | ^| b", "name of an application"},
                                                               {"a ^b", "expected '|'"},
                                                               {"a --x=1 ^2 | b", "needs quotes"},
                                                               {"a --x=1^;b", "needs quotes"},
                                                               {"a --^ x=1", "option's name"},
                                                               {"a --x^ =1", "expected '='"},
                                                               {"a --x=^ 1", "expected a value"},
                                                               {"a --x=^'1 | b", "never closed"},
                                                               {"a --x=it^'s | b", "never closed"},
                                                               {"a^--x=1", "a space before"},
                                                               {"a | ^a", "two steps"},
                                                               {"x: a | ^x: b", "two steps"},
                                                               {"x: ^y: a", "only one label"},
                                                               {"a | b ^|| c", "don't mix"},
                                                               {"a || b ^| c", "don't mix"},
                                                               {":t > a ^|| b", "named topics"},
                                                               {"a || b ^> :t", "named topics"},
                                                               {":t ^| a", "expected '>'"},
                                                               {"a > ^t", "expected a topic"},
                                                               {"a > :t^/u", "topic's name"},
                                                               {"a > :t ^| b", "nothing may follow"}};
  for (auto [text, problem] : cases) {
    const std::size_t place = text.find('^');
    const std::string error = error_of(text.erase(place, 1));
    BOOST_TEST(error.find(problem) < error.find('\n'), error);
    BOOST_TEST(error.substr(error.find('\n') + 1) == text + "\n" + std::string(place, ' ') + "^");
  }
}

BOOST_AUTO_TEST_CASE(the_caret_counts_columns_of_its_own_line) {
  BOOST_TEST(error_of("a\r\n| b ?\r\n| c").ends_with("\n| b ?\n    ^"));
  BOOST_TEST(error_of("a --x=é日 ?").ends_with("\n          ^"));
}

BOOST_AUTO_TEST_CASE(properties) {
  Properties given;
  add_properties(given, "app.a.list=1,2,x=3, app.*.y=all,app.b.y=own,deployer.b.count=3");
  add_properties(given, "app.a.spring.cloud.stream.bindings.in.destination=t,app.b.bind.out=u");
  const Definition definition = parse_definition("a --list=0 --z=1 --z=2 || b --bind=in=v");
  const std::vector<StepSettings> steps = settle(definition, given);
  using Words = std::vector<std::string>;
  using Bindings = std::map<std::string, std::string>;
  BOOST_TEST((steps[0].options == Words{"--z=1", "--z=2", "--y=all", "--list=1,2,x=3"}));
  BOOST_TEST((steps[1].options == Words{"--y=own"}));
  BOOST_TEST((steps[0].bindings == Bindings{{"in", "t"}}));
  BOOST_TEST((steps[1].bindings == Bindings{{"in", "v"}, {"out", "u"}}));
  BOOST_TEST(steps[0].count == 1U);
  BOOST_TEST(steps[1].count == 3U);
  for (const char* name :
       {"app.c.x", "app.a", "other.a.x", "deployer.a.memory", "deployer.a.count", "app.a.http.token"})
    BOOST_CHECK_THROW(settle(definition, {{name, "65"}}), millrace::SetupError);
}

BOOST_AUTO_TEST_SUITE_END()
