// How the page behaves in Chromium. Its scripts see only what a reader would: legends, labels and pixels.

#include "tests/unit/report/written.hpp"

namespace peakproof {
namespace {

/// The month-end page, whose timeline is 190 s long.
json::value on_month_end(const std::string& script) {
    const std::string helpers = R"js(
        const chart = (title) => all(".uplot").find((each) => each.querySelector(".u-title").textContent.includes(title));
        const entry = (title, label) => [...chart(title).querySelectorAll(".u-series")].find((row) => row.firstChild.textContent === label);
        const toggle = async (title, label) => { entry(title, label).firstChild.click(); await drawn(); };
        const picture = (title) => chart(title).querySelector("canvas").toDataURL();
        const press = async (id) => { document.getElementById(id).click(); await drawn(); return shown(); };
        const shown = () => document.getElementById("shown").textContent;
        const over = chart("requests a second").querySelector(".u-over");
        const place = (second) => {
            const box = over.getBoundingClientRect();
            return {clientX: box.left + (box.width * second) / 190, clientY: box.top + 20, bubbles: true};
        };
    )js";
    const auto found = in_chromium(Written(month_end(20, true)), helpers + script + "found.errors = errors;");
    CHECK(found.at("errors") == json::array{});
    return found;
}

}  // namespace

TEST_CASE("the readout gives the step that is under the cursor", "[slow]") {
    const auto found = on_month_end(R"js(
        const found = {};
        for (const second of [20.4, 20.9]) {
            over.dispatchEvent(new PointerEvent("mousemove", place(second))), await drawn();
            found[second] = ["at", "offered"].map((label) => entry("requests a second", label).lastChild.textContent);
        }
    )js");
    CHECK(found.at("20.4") == json::array{"0:20", "325"});
    CHECK(found.at("20.9") == found.at("20.4"));
}

TEST_CASE("hiding a layer of a stack lowers those above it", "[slow]") {
    const auto found = on_month_end(R"js(
        // How many rows of pixels have the top layer's colour.
        const height = () => {
            const canvas = chart("connections").querySelector("canvas");
            const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const rowsOf = (red, green, blue) => [...Array(canvas.height).keys()].filter((row) =>
                [...Array(width).keys()].some((column) => {
                    const at = 4 * (row * width + column);
                    return data[at] === red && data[at + 1] === green && data[at + 2] === blue && data[at + 3] > 250;
                }));
            return rowsOf(0x58, 0xb8, 0xa8).length;
        };
        const before = picture("connections");
        await toggle("connections", "web");
        const found = {rows: height()};
        await toggle("connections", "web");
        found.restored = picture("connections") === before;
    )js");
    // 40 connections on an axis that the limit of 370 sets, and that is about a hundred pixels tall.
    CHECK(found.at("rows").as_int64() >= 8);
    CHECK(found.at("rows").as_int64() <= 14);
    CHECK(found.at("restored") == true);
}

TEST_CASE("a finger and the buttons zoom, and a tap or a scroll does not", "[slow]") {
    const auto found = on_month_end(R"js(
        const touch = async (from, to, last) => {
            for (const [type, second] of [["pointerdown", from], ["pointermove", to], [last, to]])
                over.dispatchEvent(new PointerEvent(type, {...place(second), pointerType: "touch", isPrimary: true}));
            await drawn();
            return shown();
        };
        const before = picture("lag");
        const found = {tap: await touch(50, 51, "pointerup"), scroll: await touch(50, 90, "pointercancel"),
            drag: await touch(80.5, 40.5, "pointerup"), followed: picture("lag") !== before, buttons: []};
        for (const id of ["zoom-in", "later", "earlier", "zoom-out", "whole-run", "earlier"]) found.buttons.push(await press(id));
    )js");
    CHECK(found.at("tap") == "");
    CHECK(found.at("scroll") == "");
    CHECK(found.at("drag") == "0:40 to 1:20");
    CHECK(found.at("followed") == true);
    CHECK(found.at("buttons") == json::array{"0:50 to 1:10", "1:00 to 1:20", "0:50 to 1:10", "0:40 to 1:20", "", ""});
}

TEST_CASE("paper gets the whole run, every line and the pods' times", "[slow]") {
    const auto found = on_month_end(R"js(
        const whole = picture("connections");
        await press("zoom-in"), await toggle("connections", "web");
        const zoomed = picture("connections");
        dispatchEvent(new Event("beforeprint"));
        const found = {differed: zoomed !== whole, printed: picture("connections") === whole,
            tables: all(".times[open]").length};
        dispatchEvent(new Event("afterprint")), await drawn();
        found.restored = picture("connections") === zoomed;
    )js");
    CHECK(found.at("differed") == true);
    CHECK(found.at("printed") == true);
    CHECK(found.at("tables") == 2);
    CHECK(found.at("restored") == true);
}

TEST_CASE("a check's link brings its own chart into view", "[slow]") {
    const auto found = on_month_end(R"js(
        all("a[data-at]")[0].click(), await drawn();
        const box = chart("connections").getBoundingClientRect();
        const found = {seen: box.top >= 0 && box.bottom <= innerHeight, marked: chart("connections").parentNode.matches(":target")};
    )js");
    CHECK(found.at("seen") == true);
    CHECK(found.at("marked") == true);
}

}  // namespace peakproof
