#pragma once

#include <boost/property_tree/xml_parser.hpp>
#include <catch2/catch_test_macros.hpp>

#include "harness/report/reports.hpp"
#include "support/process.hpp"
#include "tests/stories/story.hpp"

namespace peakproof {

/// A story's reports.
struct Written {
    explicit Written(Story story, const Comparison* baseline = nullptr,
                     const std::function<void(Verdict&)>& amend = {}) {
        auto verdict = story.judge();
        if (amend) amend(verdict);
        write_reports(story.run(), verdict, folder.path(), "", baseline);
        terminal = terminal_summary(story.run(), verdict, false);
    }

    std::string operator[](const std::string& name) const { return read_file(folder.path() / name); }

    boost::property_tree::ptree suite() const {
        boost::property_tree::ptree tree;
        boost::property_tree::read_xml((folder.path() / "junit.xml").string(), tree);
        return tree.get_child("testsuites.testsuite");
    }

    TemporaryDirectory folder;
    std::string terminal;
};

/// Loads the page at a phone's width, runs a script that sets `found`, and returns that.
inline json::value in_chromium(const Written& written, const std::string& script) {
    const std::string listen =
        "<script>const errors = []; addEventListener('error', (event) => errors.push(event.message));</script>";
    const std::string probe = R"js(<script>addEventListener("load", async () => {
        const all = (selector) => [...document.querySelectorAll(selector)];
        // uPlot draws in a microtask.
        const drawn = async () => { for (let turn = 0; turn < 10; ++turn) await null; };
        await drawn();)js" + script +
                              R"js(
        document.body.textContent = "FOUND" + JSON.stringify(found).replace(/[<>&]/g, (c) => "\\u00" + c.charCodeAt(0).toString(16)) + "END";
    });</script>)js";
    auto page = written["report.html"];
    page.insert(page.find("<title>"), listen);
    const auto file = written.folder.path() / "probed.html";
    write_file(file, page + probe);
    // Chromium will not start its sandbox as root, which CI is.
    const auto dom = output_of(
        {.arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                       "--window-size=500,900", "--user-data-dir=" + (written.folder.path() / "profile").string(),
                       "--dump-dom", "file://" + file.string()}});
    const auto begin = dom.find("FOUND{");
    REQUIRE(begin != std::string::npos);
    return json::parse(dom.substr(begin + 5, dom.rfind("END") - begin - 5));
}

}  // namespace peakproof
