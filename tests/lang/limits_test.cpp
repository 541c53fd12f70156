#include "lang/limits.h"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lang/expression.h"
#include "lang/json.h"
#include "lang/template.h"
#include "wgk/error.h"

#ifdef __unix__
#include <pthread.h>
#endif

namespace wgk::lang {
namespace {

using ::testing::HasSubstr;
using Table = std::vector<std::pair<std::string, std::string>>;

std::string repeat(const std::string& text, std::size_t count) {
  std::string repeated;
  for (std::size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

/// The text that `action` gives or the message that it throws, on a thread with a small stack.
std::string outcome(const std::function<std::string()>& action) {
  std::string result;
  std::function<void()> run = [&] {
    try {
      result = action();
    } catch (const Error& error) {
      result = error.what();
    }
  };
#ifdef __unix__
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, start, &run) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
#else
  run();
#endif
  return result;
}

std::string render(const FileReader& read) {
  return outcome([&] { return Template("0", read).render(helper_scope()).text; });
}

std::string render(const std::string& source) {
  return render([&](const std::string& /*path*/) { return source; });
}

/// Sets `a` to `first`, then to `next` again and again.
std::string iterate(const std::string& first, const std::string& next, int count) {
  return fmt::format("{{% set a = {} %}}{{% for i in range({}) %}}{{% set a = {} %}}{{% endfor %}}",
                     first, count, next);
}

TEST(Limits, LongChainsAndLargeLoopsAreWithinThem) {
  for (const auto& [source, text] : Table{
           {"{{ 0" + repeat(" + 1", 20'000) + " }}", "20000"},
           {"{{ " + repeat("-", 20'000) + "1" + repeat(" | abs", 20'000) + " }}", "1"},
           {"{{ a" + repeat(".b", 20'000) + " is defined }}", "false"},
           {"{{ " + repeat("0 if false else ", 20'000) + "1 }}", "1"},
           {"{% if 0 %}" + repeat("{% elif 0 %}", 20'000) + "{% else %}1{% endif %}", "1"},
           {"{{ " + repeat("max(1 + ", 40) + "0" + repeat(")", 40) + " }}", "40"},
           {"{% for i in range(20000) %}{{ loop.index % 1 }}\n{% endfor %}", repeat("0\n", 20'000)},
           {"{% macro m(n) %}{{ m(n - 1) if n else 'end' }}{% endmacro %}{{ m(40) }}", "end"},
           // Namespaces in a long chain and in a cycle are freed without recursion or a leak.
           {iterate("none", "namespace(next=a)", 50'000), ""},
           {"{% set a = namespace() %}{% set a.self = [a] %}", ""},
           {"{{ '" + repeat("a", 200'000) + "b' in '" + repeat("a", 400'000) + "b' }}", "true"},
       }) {
    EXPECT_EQ(render(source), text) << source.substr(0, 80);
  }
}

TEST(Limits, RefuseTemplatesThatPassThem) {
  const std::string syntax = "nests deeper than the limit of 100";
  const std::string recursion = "nests deeper than the limit of 200";
  const std::string depth = "nest deeper than the limit of 64";
  const std::string size = "larger than the limit of 8 MiB";
  const std::string steps = "more than the limit of 5000000 steps";
  const std::string memory = "more values and text than the limit of 96 MiB";
  const std::string wide = "{% set w = '' | indent(100000, true, true) %}";
  for (const auto& [source, message] : Table{
           {repeat("x", max_source_bytes + 1), "larger than the limit of 1 MiB"},
           {"{{ " + repeat("(", 1000), syntax},
           {"{{ " + repeat("a|f(k=", 1000), syntax},
           {"{{ " + repeat("{1:a[", 1000), syntax},
           {"{{ " + repeat("not ", 1000), syntax},
           {repeat("{% call m() %}", 1000), syntax},
           {repeat("{% for i in a %}", 1000), syntax},
           {"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", recursion},
           {"{% macro m(a=m()) %}{% endmacro %}{{ m() }}", recursion},
           {"{% macro m() %}{% call m() %}{% endcall %}{% endmacro %}{{ m() }}", recursion},
           {"{% macro m() %}{{ " + repeat("1|f(", 90) + "m()" + repeat(")", 90) +
                " }}{% endmacro %}{{ m() }}",
            recursion},
           {iterate("[]", "[a]", 100), depth},
           {iterate("{}", "{'a': a}.get", 100), depth},
           {iterate("[]", "[a, a]", 60), size},
           {iterate("'x'", "a ~ a", 60), size},
           {"{{ range(2 ** 53, 2 ** 54) }}", size},
           {"{{ fill(0, 10 ** 12) }}", size},
           {"{{ fill(range(1000), 1000) }}", size},
           {wide + "{{ w.replace('', w) }}", size},
           {wide + "{{ w.split(' ') }}", size},
           {wide + "{{ range(1000) | join(w) }}", size},
           {"{{ range(1000) | tojson(indent=100000) }}", size},
           {wide + "{% for i in range(100) %}{{ w }}{% endfor %}", size},
           {repeat("\n", max_rendered_lines + 1), "more lines than the limit of 200000"},
           {wide + "{% for i in range(1000) %}{{ 'x' in w }}{% endfor %}", steps},
           {"{% for i in range(9999) %}{{ 0" + repeat(" or 0", 999) + " }}{% endfor %}", steps},
           {wide + iterate("none", "w ~ i", 2000), memory},
           {"{% set ns = namespace() %}{% macro m() %}{% set ns.f = caller %}{% endmacro %}"
            "{% call m() %}{% endcall %}{{ ns.f() }}",
            "caller is used outside"},
       }) {
    EXPECT_THAT(render(source), HasSubstr(message)) << source.substr(0, 120);
  }
}

TEST(Limits, RefuseIncludesThatPassThem) {
  // File N includes file N + 1, up to a last one.
  const auto chain = [](int last, std::size_t copies, const std::string& padding) {
    return render([&](const std::string& path) {
      const int number = std::stoi(path);
      return number == last ? padding
                            : repeat(fmt::format("{{% include '{}' %}}", number + 1), copies);
    });
  };
  EXPECT_EQ(chain(16, 1, "end"), "end");
  EXPECT_THAT(chain(17, 1, ""), HasSubstr("includes nest deeper than the limit of 16"));
  EXPECT_THAT(chain(16, 9, ""), HasSubstr("more includes than the limit of 1024"));
  EXPECT_THAT(chain(1, 20, repeat("x", 100'000)), HasSubstr("larger than the limit of 1 MiB"));
}

TEST(Limits, RefuseJsonThatPassesThem) {
  const auto parse = [](const std::string& text) {
    return outcome([&] { return to_json(parse_json(text)); });
  };
  const std::string deepest = repeat("[", max_value_depth) + repeat("]", max_value_depth);
  EXPECT_EQ(parse(deepest), deepest);
  EXPECT_THAT(parse("[" + deepest + "]"), HasSubstr("nest deeper than the limit of 64"));
  EXPECT_THAT(parse(std::string(max_json_bytes + 1, ' ')), HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(parse("[" + repeat("[],", 600'000)),
              HasSubstr("more memory than the limit of 64 MiB"));
}

TEST(Limits, AScopesBudgetIsSharedByAllThatRunsInIt) {
  const Expression large("fill(0, 100000)");
  Budget budget;
  const Scope request(&helper_scope(), &budget);
  const Scope pass(&request);
  const auto evaluate_often = [&](const Scope& scope) {
    return outcome([&] {
      for (int i = 0; i < 30; ++i) static_cast<void>(large.evaluate(scope));
      return "done";
    });
  };
  EXPECT_EQ(evaluate_often(helper_scope()), "done");
  EXPECT_THAT(evaluate_often(pass), HasSubstr("limit of 5000000 steps"));
}

}  // namespace
}  // namespace wgk::lang
