#include "harness/cli/suite.hpp"

#include <fmt/format.h>

#include "harness/cli/out_folder.hpp"
#include "support/json.hpp"

namespace peakproof::cli {
namespace {

std::string suite_in(const std::string& junit) {
    const auto from = junit.find("  <testsuite ");
    return junit.substr(from, junit.rfind("</testsuites>") - from);
}

// A folder's name is letters, digits and hyphens, so it needs no escaping.
std::string suite_not_run(const std::string& name) {
    return fmt::format(R"(  <testsuite name="{0}" tests="1" failures="0" errors="1">
    <testcase classname="{0}" name="run"><error message="it did not run"/></testcase>
  </testsuite>
)",
                       name);
}

}  // namespace

void combine_runs(const fs::path& folder, const std::vector<fs::path>& runs) {
    json::object combined{{"format", 1}, {"verdict", "go"}};
    std::string markdown;
    std::string suites;
    fmt::println("");
    for (const auto& run : runs) {
        const auto name = run.filename().string();
        const bool judged = fs::exists(run / "verdict.json");
        const auto verdict = json::parse(judged ? read_file(run / "verdict.json") : R"({"verdict": "inconclusive"})");
        const auto word = text_at(verdict, "/verdict");
        if (word == "no-go" || (word != "go" && combined["verdict"] == "go")) combined["verdict"] = word;
        for (const std::string list : {"checks", "faults", "load"}) {
            auto& all = combined.emplace(list, json::array()).first->value().as_array();
            for (const auto& item : array_at(verdict, "/" + list))
                all.emplace_back(item).as_object()["scenario"] = name;
        }
        markdown += judged ? read_file(run / "report.md") + "\n"
                           : fmt::format("## INCONCLUSIVE: {}\n\nIt did not run.\n\n", name);
        suites += judged ? suite_in(read_file(run / "junit.xml")) : suite_not_run(name);
        fmt::println("{:<13} {}", word, run.string());
    }
    require_no_results(folder);
    write_file(folder / "verdict.json", pretty(combined));
    write_file(folder / "report.md", markdown);
    write_file(folder / "junit.xml",
               fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n", suites));
    fmt::println("Together: {}", text_at(combined, "/verdict"));
}

}  // namespace peakproof::cli
