#include <random>

#include <boost/algorithm/string/replace.hpp>

#include "harness/patch/line_diff.hpp"
#include "harness/patch/yaml_text.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "tests/unit/patch/repository.hpp"

using namespace peakproof;
using namespace peakproof::patch;

namespace {

using yaml::Node;

/// Writes random documents in the many ways that people do. It shares no code with the editor's writer.
class Typist {
public:
    explicit Typist(unsigned seed) : random_(seed), indent_(2 + below(3), ' '), indents_lists_(one_in(2)) {}

    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool one_in(std::size_t count) { return below(count) == 0; }

    Node scalar() {
        static const std::vector<std::string> texts{
            "5", "200m", "yes", "a: b",         "it's", "x #y",       "æøå ☃",
            "",  "[1]",  "50%", "two\nlines\n", "null", "say \"hi\"", "http://a/b?c=1"};
        return one_in(3) ? plain_node(std::to_string(below(100))) : text_node(texts[below(texts.size())]);
    }

    Node tree(int depth) {
        if (depth == 0 || one_in(4)) return scalar();
        Node node{.kind = one_in(3) ? Node::Kind::sequence : Node::Kind::map};
        for (auto count = below(4); count > 0; --count)
            node.children.emplace_back(tree(depth - 1)).key =
                node.kind == Node::Kind::map ? fmt::format("key{}", count) : "";
        return node;
    }

    std::string saved(const Node& document) {
        auto text = one_in(6) ? pretty(yaml::to_json(document)) : "# Above.\n---\n" + block(document, "");
        if (one_in(3) && !text.contains(" |")) text.pop_back();
        if (one_in(3)) boost::replace_all(text, "\n", "\r\n");
        return (one_in(4) ? "\xef\xbb\xbf" : "") + text;
    }

private:
    std::string word(const Node& node) {
        if (!node.quoted || (node.text == "200m" && one_in(2))) return node.text;
        if (one_in(2) && !node.text.contains('\n')) return "'" + boost::replace_all_copy(node.text, "'", "''") + "'";
        return json::serialize(json::string(node.text));
    }

    std::string flow(const Node& node, const std::string& gap) {
        if (node.kind == Node::Kind::scalar) return word(node);
        std::string text;
        for (const auto& child : node.children)
            text += (text.empty() ? "" : ",") + gap + (child.key.empty() ? "" : child.key + ": ") + flow(child, gap);
        if (!text.empty() && one_in(5)) text += ",";
        return node.kind == Node::Kind::map ? "{" + text + gap + "}" : "[" + text + gap + "]";
    }

    std::string line_end() { return one_in(4) ? fmt::format("  # Note {}.\n", ++notes_) : "\n"; }

    std::string block(const Node& node, const std::string& margin) {
        std::string text;
        for (const auto& child : node.children) {
            const auto inner = margin + indent_;
            if (!text.empty() && one_in(8)) text += "\n";
            text += margin + (child.key.empty() ? "-" : child.key + ":");
            if (!child.key.empty() && one_in(8)) text += fmt::format(" &a{}", ++notes_);
            if (child.text.contains('\n') && !child.key.empty() && one_in(2)) {
                text += fmt::format(" |\n{0}two\n{0}lines\n", inner);
            } else if (child.children.empty() || one_in(3)) {
                text += " " + flow(child, one_in(4) ? "\n" + inner : " ") + line_end();
            } else if (child.key.empty()) {
                text += block(child, margin + "  ").substr(margin.size() + 1);
            } else {
                text += line_end();
                text += block(child, child.kind == Node::Kind::map || indents_lists_ ? inner : margin);
            }
        }
        return text;
    }

    std::mt19937 random_;
    std::string indent_;
    bool indents_lists_;
    int notes_ = 0;
};

std::size_t count_of(std::string_view part, std::string_view text) {
    std::size_t count = 0;
    for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

}  // namespace

TEST_CASE("an edit to a text does what it does to the tree, and leaves the rest as it was saved") {
    for (unsigned seed = 0; seed < 4000; ++seed) {
        Typist typist(seed);
        Node document;
        for (const auto* key : {"first", "second"}) put(document, Path{key}, typist.tree(3));
        const auto text = typist.saved(document);
        std::vector<Path> paths;
        visit_nodes(document, [&](const Path& path, const Node&) { paths.push_back(path); });
        auto path = paths[1 + typist.below(paths.size() - 1)];
        const auto old = node_at(document, path);
        const bool adds = old.kind != Node::Kind::scalar && !typist.one_in(3);
        if (adds) path.push_back(old.kind == Node::Kind::map ? Step("added") : Step(list_end));
        const auto value = !adds && typist.one_in(3) ? Node() : typist.tree(2);
        CAPTURE(seed, text, dotted(path), inline_text(value, {}, true));
        REQUIRE(differences(yaml::parse(text, "before").at(0), document).empty());

        const auto edited = YamlText(text).with(0, path, value);
        CAPTURE(edited);
        put(document, path, value);
        REQUIRE(differences(yaml::parse(edited, "after").at(0), document).empty());
        REQUIRE(count_of("\r\n", edited) == (text.contains("\r\n") ? count_of("\n", edited) : 0));
        REQUIRE(edited.starts_with("\xef\xbb\xbf") == text.starts_with("\xef\xbb\xbf"));
        if (text.ends_with('\n')) REQUIRE(edited.ends_with('\n'));
        if (!text.contains("---")) REQUIRE_NOTHROW(json::parse(edited.substr(edited.find('{'))));
        if (!value || (!adds && !old.children.empty())) continue;
        REQUIRE(count_of("# Note", edited) == count_of("# Note", text));
        REQUIRE(count_of("&a", edited) == count_of("&a", text));
        REQUIRE(changed_lines(lines_of(text), lines_of(edited)).size() <= 2);
    }
}

TEST_CASE("unfilled templates and pairs of escapes are let through, and UTF-16 is refused") {
    CHECK(YamlText("{{#if a}}\nimage: {{ image }}\n{{/if}}\nmin: 2\n").with(0, Path{"min"}, plain_node("3")) ==
          "{{#if a}}\nimage: {{ image }}\n{{/if}}\nmin: 3\n");
    CHECK(YamlText(R"({"a": "\ud83d\ude00", "b": 1})").with(0, Path{"b"}, plain_node("2")) ==
          R"({"a": "\ud83d\ude00", "b": 2})");
    CHECK_THROWS_AS(YamlText(std::string("\xff\xfe"
                                         "a\0:\0",
                                         6)),
                    BadInput);
}

namespace {

std::vector<FileEdit> random_edits(const fs::path& folder) {
    Typist typist(1);
    const auto some_lines = [&](std::size_t most, const std::string& end) {
        std::string text;
        for (auto count = typist.below(most); count > 0; --count)
            text += std::string(typist.below(3), "ab-"[typist.below(3)]) + end;
        return text;
    };
    std::vector<FileEdit> files;
    for (int number = 0; number < 150; ++number) {
        const std::string end = typist.one_in(3) ? "\r\n" : "\n";
        std::string before = typist.one_in(4) ? "\xef\xbb\xbf" : "";
        auto after = before;
        for (int part = 0; part < 3; ++part) {
            const auto kept = some_lines(12, end);
            before += some_lines(3, end) + kept;
            after += some_lines(3, end) + kept;
        }
        for (auto* text : {&before, &after}) *text += typist.one_in(3) ? "open" : "closed" + end;
        const auto name = fmt::format("k8s/{} {}.yaml", number, typist.one_in(9) ? "\"å\"" : "a");
        files.push_back({folder / name, typist.one_in(12) ? std::nullopt : std::optional(before), after});
        if (files.back().before && typist.one_in(12)) files.back().after.clear();
        if (typist.one_in(3)) files.back().secret_lines = {"aa"};
    }
    return files;
}

}  // namespace

TEST_CASE("patch and git apply both make of a diff exactly the files that it was made from") {
    const test::Repository repository;
    const auto files = random_edits(repository.folder.path());
    const auto diff = unified_diff(files, repository.folder.path());
    for (const std::string way : {"patch", "git", "in place"}) {
        fs::remove_all(repository.folder.path() / "k8s");
        for (const auto& file : files) {
            if (file.before) repository.write(file.path, *file.before);
        }
        if (way == "patch") output_of({{"patch", "-p1", "--fuzz=0", "-d", repository.folder.path()}, {}, diff});
        if (way == "git") output_of({{"git", "-C", repository.folder.path(), "apply", "--unidiff-zero"}, {}, diff});
        if (way == "in place") write_in_place(files);
        for (const auto& file : files) {
            CAPTURE(way, file.path);
            REQUIRE((file.after.empty() ? !fs::exists(file.path) : read_file(file.path) == file.after));
        }
    }
    CHECK_THROWS_AS(write_in_place(files), BadInput);
    CHECK_THROWS_AS(unified_diff(files, repository.folder.path() / "elsewhere"), BadInput);
}

TEST_CASE("git apply needs no flag unless a secret is on the very next line") {
    const test::Repository repository;
    const std::string before = "a\r\nsecret\r\nb\r\nc\r\nsecret\r\nd";
    const std::vector<FileEdit> files{
        {repository.folder.path() / "a.yaml", before, boost::replace_all_copy(before, "b", "x"), {"secret"}}};
    repository.write("a.yaml", before);
    const auto diff = unified_diff(files, repository.folder.path());
    CHECK(diff == "--- a/a.yaml\n+++ b/a.yaml\n@@ -3,2 +3,2 @@\n-b\r\n+x\r\n c\r\n");
    output_of({{"git", "-C", repository.folder.path(), "apply"}, {}, diff});
    CHECK(read_file(files[0].path) == files[0].after);
}
