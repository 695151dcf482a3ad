// Follows docs/tutorial.md: runs its `sh` blocks and applies its `diff` blocks, in a copy of the example.

#include <boost/algorithm/string/replace.hpp>

#include "kind-cluster/images/java.hpp"
#include "tests/e2e/rehearsal.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::e2e {
namespace {

struct Reader : test::PrivateState {
    Reader() { fs::copy(source_folder / "examples/spring-boot", example, fs::copy_options::recursive); }

    void follow(const std::string& page) const {
        std::optional<std::string> language;
        Words block;
        for (const auto& line : split(page, '\n')) {
            if (!line.starts_with("```")) {
                block.push_back(line);
                continue;
            }
            if (language == "sh") std::ranges::for_each(block, [&](const auto& command) { type(command); });
            if (language == "diff") edit(block);
            language = language ? std::nullopt : std::optional(line.substr(3));
            block.clear();
        }
    }

    /// A command that is to fail says so in its comment.
    void type(const std::string& command) const {
        auto environment = lab::maven_environment();
        environment["PATH"] = PEAKPROOF_PROGRAM_DIR ":" + environment_value("PATH").value_or("");
        const auto result = run_program({{"sh", "-c", "cd \"$0\" && " + command, example}, environment});
        INFO(command << '\n' << result.errors << result.output);
        REQUIRE(result.exit_code == (command.contains("# NO-GO") ? 1 : 0));
    }

    /// The first line names the file, and "@@" parts one change from the next.
    void edit(const Words& diff) const {
        const auto file = example / diff.front().substr(std::string_view("--- ").size());
        auto text = read_file(file);
        const auto same_change = [](const auto& /*line*/, const auto& next) { return next != "@@"; };
        for (const auto change : diff | std::views::drop(1) | std::views::chunk_by(same_change)) {
            std::string before;
            std::string after;
            for (const auto& line : change) {
                if (line.starts_with(' ') || line.starts_with('-')) before += line.substr(1) + "\n";
                if (line.starts_with(' ') || line.starts_with('+')) after += line.substr(1) + "\n";
            }
            INFO(before << "is not in\n" << text);
            REQUIRE(text.contains(before));
            boost::replace_first(text, before, after);
        }
        write_file(file, text);
    }

    fs::path example = folder.path() / "spring-boot";
};

}  // namespace

TEST_CASE_METHOD(Reader, "the tutorial leads from NO-GO to GO", "[tutorial]") {
    // What someone left who has followed it in the checkout.
    for (const auto* made : {"scenario.yaml", "runs"}) fs::remove_all(example / made);
    follow(read_file(source_folder / "docs/tutorial.md"));

    const auto connections = check_in(example / "runs/first", "db_connections");
    CHECK(text_at(connections, "/cause") == "connections_exhausted");
    CHECK(integer_at(connections, "/evidence/safe_pool") == 5);
    const auto told = json::parse(read_file(example / "runs/fix/fix.json"));
    const auto proof = example / "runs/fix" / array_at(told, "/runs").back().as_string().c_str();
    for (const auto* name : {"db_connections", "probes_gate_traffic", "drains_cleanly", "scales_out", "kafka_lag"})
        CHECK(text_at(check_in(proof, name), "/status") == "pass");
}

}  // namespace peakproof::e2e
