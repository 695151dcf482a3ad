// ./dev bench [--seconds N] [--rounds N] [CONTEST...]
#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "generators/net/descriptor_limit.hpp"
#include "generators/net/event_loop.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/bench/contest.hpp"

using namespace peakproof;

int main(int argc, char** argv) try {
    const std::vector<std::string> known{"http1",  "floor",     "paced",       "tls",     "http2",
                                         "grpc",   "large",     "connections", "journey", "gateway",
                                         "memory", "kafka-100", "kafka-1024",  "forecast"};
    bench::Settings settings;
    std::vector<std::string> chosen;
    for (int index = 1; index < argc; ++index) {
        const std::string word = argv[index];
        if ((word == "--seconds" || word == "--rounds") && index + 1 < argc) {
            (word == "--seconds" ? settings.seconds : settings.rounds) =
                static_cast<int>(std::clamp<std::int64_t>(parse_count(argv[++index]), 1, 50));
        } else if (std::ranges::contains(known, word)) {
            chosen.push_back(word);
        } else {
            throw BadInput(fmt::format("unknown contest '{}'; {}", word, suggest(word, known)));
        }
    }

    net::raise_descriptor_limit();
    bench::move_to(bench::Core::serving);
    const bool uring = std::async(std::launch::async, [] { return net::make_uring_loop({}) != nullptr; }).get();
    if (!uring) fmt::println("io_uring is not allowed here, so every row of peakproof's is on epoll.");
    fmt::println("Each ratio is the first row's figure over this row's.");
    for (const auto& name : chosen.empty() ? known : chosen) {
        const auto contest = name == "grpc"       ? bench::grpc_contest
                             : name == "forecast" ? bench::forecast_contest
                                                  : bench::http_contest;
        (name.starts_with("kafka") ? bench::kafka_contest : contest)(name, settings);
    }
    return 0;
} catch (const std::exception& error) {
    fmt::println(stderr, "{}", error.what());
    return 1;
}
