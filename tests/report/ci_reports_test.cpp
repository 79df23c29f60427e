// JUnit and SARIF.
#include <pugixml.hpp>

#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "report/report.hpp"

namespace chunkproof::harness {
namespace {

Outcome each_verdict_as(const std::string& format) {
  return run_binary({"check", "--format", format, "schedules/ring_allreduce_2.xml", "mutants/race.xml",
                     "schedules/custom/alltonext.xml", "missing.xml"});
}

JsonInput first(const JsonInput& object, std::string_view key) {
  return object[key].items().at(0);
}

JsonInput sarif_of(const std::string& file, const Finding& finding) {
  const std::string text =
      report::sarif_report({{.file = file, .verdict = Verdict::violated, .findings = {finding}}}, "1");
  return first(first(JsonInput::parse(text), "runs"), "results");
}

TEST_CASE("in JUnit only a proved file passes") {
  const Outcome outcome = each_verdict_as("junit");
  CHECK(outcome.status == 2);
  CHECK(outcome.out == Holds{R"(tests="4" failures="1" errors="2" skipped="0")"});
  pugi::xml_document document;
  REQUIRE(document.load_string(outcome.out.c_str()).status == pugi::status_ok);
  Words marks;
  for (const pugi::xml_node test : document.child("testsuites").child("testsuite")) {
    marks.push_back(fmt::format("{}:{}", test.first_child().name(), test.first_child().attribute("type").value()));
  }
  CHECK(join(marks, " ") == "system-out: failure:race error:unknown error:invalid");
}

TEST_CASE("text stays text in JUnit") {
  const std::string xml =
      report::junit_report({{.file = "<a>&\"\n\x01\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbf\xc3\xa9\xc3"}});
  pugi::xml_document parsed;
  REQUIRE(parsed.load_string(xml.c_str()));
  CHECK(std::string(parsed.select_node("//testcase/@name").attribute().value()) ==
        R"(<a>&"\x0a\x01\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbfé\xc3)");
  CHECK(xml.find_first_of("\x01\xff") == std::string::npos);
}

TEST_CASE("in SARIF an undecided file is an error, and a race has its steps and both runs") {
  const JsonInput run = first(JsonInput::parse(each_verdict_as("sarif").out), "runs");
  CHECK_FALSE(first(run, "invocations")["executionSuccessful"].boolean());
  Words marks;
  for (const JsonInput& result : run["results"].items()) {
    marks.push_back(result["level"].text() + ":" + result["ruleId"].text());
  }
  CHECK(join(marks, " ") == "error:race error:unknown error:invalid");
  const JsonInput race = first(run, "results");
  CHECK(first(race, "locations")["physicalLocation"]["region"]["startLine"].number() == 17);
  CHECK(race["codeFlows"].items().size() == 3);
}

TEST_CASE("text stays text in SARIF, and paths are URI references") {
  const JsonInput result = sarif_of("./c:d/a b#%.xml", {.message = "{0} i[0] [here](1)\n\xff"});
  CHECK(result["message"]["text"].text() == R"({{0}} i[0] [here] (1)\x0a\xff)");
  const JsonInput place = first(result, "locations")["physicalLocation"];
  CHECK(place["artifactLocation"]["uri"].text() == "c%3Ad/a%20b%23%25.xml");
  CHECK_FALSE(place.find("region").has_value());
  CHECK(first(sarif_of("/a.xml", {}), "locations")["physicalLocation"]["artifactLocation"]["uri"].text() ==
        "file:///a.xml");
}

TEST_CASE("a long trace is cut to its end, and says so") {
  Trace trace(1000);
  trace.back().step.step = 7;
  const JsonInput flow = first(sarif_of("a.xml", {.counterexample = Counterexample{.trace = trace}}), "codeFlows");
  CHECK(flow["message"]["text"].text() == Holds{"the last 200 of 1,000 actions"});
  const std::vector<JsonInput> steps = first(flow, "threadFlows")["locations"].items();
  REQUIRE(steps.size() == report::most_actions_in_a_flow);
  CHECK(steps.back()["location"]["message"]["text"].text() == "rank 0 block 0 step 7");
}

TEST_CASE("a command without verdicts has neither format") {
  CHECK(run_binary({"mutate", "schedules/ring_allreduce_2.xml", "--format", "sarif"}).err ==
        Holds{"is not one of text or json"});
}

}  // namespace
}  // namespace chunkproof::harness
