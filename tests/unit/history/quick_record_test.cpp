#include "model/history/quick_record.hpp"

#include <fstream>
#include <random>

#include <catch2/catch_test_macros.hpp>

#include "model/history/history_file.hpp"
#include "model/history/history_tail.hpp"
#include "model/history/record_json.hpp"

using namespace peakproof;

namespace {

std::string line_for(Event event) {
    return json::serialize(encode_record({1500ms, "agent-0", 7, std::move(event)}));
}

std::vector<std::string> frequent_lines() {
    LoadWindow window{.load = "users", .start = 3s, .scheduled = 9, .errors = {{"refused", 1}, {"timeout", 2}}};
    for (const auto latency : {0us, 1us, 2us, 3us, 900us, 70'000us, 70'001us}) window.latency.record(latency, 100);
    return {line_for(window),
            line_for(PodTraffic{.load = "users", .pod = "web-1", .sampled = true, .ok = 10, .first_ok = -2s}),
            line_for(ConnectionsChanged{"orders", true, {{"10.0.0.1", "shop", "é", "shop", 3}, {}}}),
            line_for(LagSample{"workers", "orders", {{1, 5, 0, 20, 1s}, {2}}}),
            line_for(Coverage{SourceId::lag("workers", "orders"), 1s, 10, 2s}),
            line_for(HostSample{0.2623762376237624, 4809us}),
            line_for(QueryCount{"orders", "q", 12}),
            line_for(ContainerUsage{{{"abc", 1s, 20ms, 10, 1, 4096}}}),
            line_for(PodSockets{{{"web-1", 1, 2, {{ObjectRef::service("db"), 3, 1, 5ms}}}}})};
}

}  // namespace

TEST_CASE("the quick reader takes what the writer writes of the frequent events") {
    for (const auto& line : frequent_lines()) {
        INFO(line);
        CHECK(encode_record(quick_record(line).value()) == encode_record(decode_record(json::parse(line))));
    }
    CHECK_FALSE(quick_record(line_for(QueryCount{"orders", R"(select "n")", 12})));
    CHECK_FALSE(quick_record(line_for(QueryCount{"orders", "q", std::int64_t{1} << 60})));
    CHECK_FALSE(quick_record(line_for(PhaseBegan{Phase::load})));
}

TEST_CASE("whatever the quick reader makes of a damaged line, the full parser makes the same") {
    constexpr std::string_view letters = "0019-+.eE,,:[]{}\"\\ nt\t";
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    int taken = 0;
    for (const auto& sound : frequent_lines()) {
        for (int trial = 0; trial < 3000; ++trial) {
            auto line = sound;
            const auto place = random() % line.size();
            const auto removed = random() % 3;
            const auto added = random() % 2;
            line.replace(place, removed, added, letters[random() % letters.size()]);
            const auto quick = quick_record(line);
            if (!quick || line == sound) continue;
            ++taken;
            INFO(line);
            REQUIRE(encode_record(*quick) ==
                    encode_record(decode_record(json::parse(line, {}, {.allow_invalid_utf8 = true}))));
        }
    }
    CHECK(taken > 500);
}

TEST_CASE("a history is read as it grows, each record once, however its bytes arrive") {
    const TemporaryDirectory folder;
    const Secrets secrets;
    HistoryWriter writer(folder.path() / "whole", {}, secrets);
    const auto header_size = fs::file_size(folder.path() / "whole");
    for (std::int64_t number = 0; number < 20; ++number) {
        writer.append({number * 1s, "cli", number, QueryCount{"orders", "q", number}});
        writer.flush();
    }
    writer.finish();
    const auto bytes = read_file(folder.path() / "whole");

    const auto file = folder.path() / history_file_name;
    std::ofstream growing(file, std::ios::binary);
    growing << bytes.substr(0, header_size) << std::flush;
    HistoryTail tail(file);
    std::int64_t next = 0;
    const auto take = [&](const Record& record) { CHECK(std::get<QueryCount>(record.event).value == next++); };
    for (int idle = 0; idle < 100; ++idle) tail.read(take);
    for (auto place = header_size; place < bytes.size(); ++place) {
        growing << bytes[place] << std::flush;
        CHECK(tail.read(take) == (place + 1 == bytes.size()));
        tail.read(take);
    }
    CHECK(next == 20);
}
