#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/agent/control_server.hpp"
#include "model/history/history_file.hpp"
#include "model/history/record_json.hpp"
#include "support/error.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

struct HistoryOnDisk {
    TemporaryDirectory folder;
    fs::path file = folder.path() / history_file_name;
    Secrets secrets;
    HistoryWriter writer{file, {.seed = 42}, secrets};
};

}  // namespace

TEST_CASE("every kind of event reads back as the same kind") {
    boost::mp11::mp_for_each<Event>([]<class T>(T event) {
        const auto stored = encode_record({5s, "cli", 7, std::move(event)});
        const auto record = decode_record(stored);
        CHECK(std::holds_alternative<T>(record.event));
        CHECK(encode_record(record) == stored);
    });
}

TEST_CASE("a history cut at any byte gives all that was flushed before the cut") {
    HistoryOnDisk disk;
    std::vector<std::uintmax_t> flushed_at{fs::file_size(disk.file)};
    for (std::int64_t number = 0; number < 8; ++number) {
        disk.writer.append({std::chrono::seconds(number), "cli", number, QueryCount{"db", "q", number}});
        disk.writer.flush();
        flushed_at.push_back(fs::file_size(disk.file));
    }
    disk.writer.finish();
    CHECK_FALSE(read_history(disk.file).cut_short);

    for (auto size = fs::file_size(disk.file) - 1; size > flushed_at.front(); --size) {
        fs::resize_file(disk.file, size);
        const auto history = read_history(disk.file);
        CHECK(history.cut_short);
        CHECK(history.header.seed == 42);
        CHECK(std::ssize(history.all<QueryCount>()) ==
              std::ranges::count_if(flushed_at, [&](auto end) { return end <= size; }) - 1);
    }
    fs::resize_file(disk.file, 10);
    CHECK_THROWS_AS(read_history(disk.file), BadInput);
}

TEST_CASE("events that overflow a pod's outbox show as a gap") {
    Outbox outbox("agent-0", 3);
    HistoryOnDisk disk;
    outbox.add(1s, HostSample{});
    for (const auto& record : outbox.from(0, 10)) disk.writer.append(record);
    for (auto at = 2s; at <= 6s; at += 1s) outbox.add(at, HostSample{});
    CHECK(outbox.from(1, 10).size() == 3);
    for (const auto& record : outbox.from(1, 10)) disk.writer.append(record);
    disk.writer.finish();

    const auto gaps = read_history(disk.file).all<Gap>();
    REQUIRE(gaps.size() == 1);
    CHECK(gaps[0].reason == "2 events were lost");
    CHECK(gaps[0].from == 1s);
    CHECK(gaps[0].at == 4s);
}

TEST_CASE("secrets are blanked out of what other programs said") {
    HistoryOnDisk disk;
    disk.secrets.add("hunter2");
    disk.writer.append({1s, "cli", 0, PodLog{"api-1", "login hunter2 to postgres://app:other@db failed \xff"}});
    disk.writer.finish();
    CHECK(read_history(disk.file).all<PodLog>().at(0).text ==
          "login redacted to postgres://app:redacted@db failed \xff");
}

TEST_CASE("a history is never overwritten, and a newer format is refused") {
    HistoryOnDisk disk;
    CHECK_THROWS(HistoryWriter(disk.file, {}, disk.secrets));
    const auto newer = disk.folder.path() / "newer";
    HistoryWriter(newer, {.format = history_format + 1}, disk.secrets).finish();
    CHECK_THROWS_WITH(read_history(newer), ContainsSubstring("needs a newer peakproof"));
}

TEST_CASE("a pod answers only to the run's token") {
    ControlServer control("agent-0", "right");
    const auto status = [&](const http::Headers& headers) {
        return control.answer({.path = "/clock", .headers = headers, .body = "null"}).status;
    };
    CHECK(status({}) == 403);
    CHECK(status({{token_header, "wrong"}}) == 403);
    CHECK(status({{token_header, "righ"}}) == 403);
    CHECK(status({{token_header, "right"}}) == 200);
}
