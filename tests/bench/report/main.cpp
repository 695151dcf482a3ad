// ./dev build bench-report && build/bin/bench-report [HOURS]: what a long run costs to store, judge and report.
#include <ctime>
#include <random>

#include <fmt/format.h>
#include <sys/resource.h>

#include "harness/report/reports.hpp"
#include "model/history/history_file.hpp"
#include "tests/stories/story.hpp"

namespace peakproof::bench {
namespace {

constexpr std::int64_t rate = 50'000;
constexpr int pods = 200;
constexpr int partitions = 24;

// More than the compressor's window holds, so that it finds no repeats.
std::vector<Histogram> varied_latencies(std::mt19937& random) {
    std::lognormal_distribution<double> microseconds(std::log(5000), 0.8);
    std::vector<Histogram> histograms(400);
    for (auto& histogram : histograms) {
        for (std::int64_t request = 0; request < rate; ++request)
            histogram.record(Duration(std::llround(microseconds(random))));
    }
    return histograms;
}

class LongRun {
public:
    LongRun(const fs::path& file, const Header& header) : writer_(file, header, secrets_) {}

    void write(Duration length) {
        add(0s, ClusterFacts{"context", "staging"});
        add(0s, DatabaseLimits{"orders", "shop", 5000, 3});
        add(0s, WorkloadState{"web", "Deployment", pods, pods, false, "25%", 30s, "/ready"});
        add(0s, QueryCount{"orders", "q", 0});
        for (int place = 0; place < pods; ++place) replace_pod(0s, place);
        lag(0s);
        add(1s, PhaseBegan{Phase::load});
        for (Duration at = 1s; at <= length; at += 1s) second(at);
        add(length + 1s, LoadEnded{"shoppers", true});
        add(length + 1s, PhaseBegan{Phase::cleanup});
        add(length + 1s, RunEnded{});
        writer_.finish();
    }

private:
    void add(Duration at, Event event) { writer_.append({at, "bench", sequence_++, std::move(event)}); }
    std::int64_t up_to(std::int64_t most) { return std::uniform_int_distribution<std::int64_t>(0, most)(random_); }
    static std::string address(int place) { return fmt::format("10.0.0.{}", place); }

    void replace_pod(Duration at, int place) {
        auto& pod = pods_.at(static_cast<std::size_t>(place));
        if (!pod.name.empty()) {
            pod.terminating = pod.gone = true;
            add(at, pod);
            add(at, EndpointState{"web", pod.name, false, false, true});
        }
        pod = {.name = fmt::format("web-{}", sequence_),
               .workload = "web",
               .node = "node",
               .ip = address(place),
               .started = true,
               .ready = true};
        add(at, pod);
        add(at, EndpointState{"web", pod.name, true, true});
    }

    void lag(Duration at) {
        LagSample sample{"workers", "orders"};
        const auto end = at / 1ms;
        for (int partition = 0; partition < partitions; ++partition) {
            sample.partitions.push_back({partition, end - std::min(end, up_to(900)), 0, end, Duration(up_to(900'000))});
        }
        add(at, sample);
    }

    void second(Duration at) {
        const auto number = at / 1s;
        LoadWindow window{
            .load = "shoppers", .start = at, .scheduled = rate, .sent = rate, .ok = rate, .completed = rate};
        window.latency = latencies_[static_cast<std::size_t>(number) % latencies_.size()];
        for (Duration late{}; late < 200us; late += 1us) window.lateness.record(late, 200 + up_to(100));
        add(at, std::move(window));
        if (number % 18 == 0) replace_pod(at, static_cast<int>(number / 18 % pods));
        for (int place = 0; place < pods && number % 5 == 0; ++place) {
            const Duration first = at - 5s + Duration(up_to(9000));
            const Duration last = at - Duration(up_to(9000));
            add(at, PodTraffic{.load = "shoppers",
                               .pod = pods_.at(static_cast<std::size_t>(place)).name,
                               .ok = 1200 + up_to(100),
                               .first_ok = first,
                               .last_ok = last});
        }
        for (Duration part{}; part < 1s; part += 100ms) {
            add(at + part,
                ConnectionsChanged{
                    "orders", true, {{address(static_cast<int>(up_to(pods - 1))), "shop", "", "shop", 1 + up_to(9)}}});
        }
        lag(at);
        add(at, QueryCount{"orders", "q", number * 1000 * partitions});
        add(at, HostSample{0.5, Duration(up_to(5000))});
        for (const auto& observer : {SourceId::postgres("orders"), SourceId::lag("workers", "orders"),
                                     SourceId::count("orders", "q"), SourceId::host()}) {
            add(at, Coverage{observer, 100ms, 10, 100ms + Duration(up_to(5000))});
        }
        writer_.flush();
    }

    std::mt19937 random_{1};
    std::vector<Histogram> latencies_ = varied_latencies(random_);
    std::array<PodState, pods> pods_;
    Secrets secrets_;
    HistoryWriter writer_;
    std::int64_t sequence_ = 0;
};

double cpu_seconds_of(const std::function<void()>& work) {
    const auto before = std::clock();
    work();
    return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

void report_cost(Duration length) {
    const Story story(
        R"({http_slo: {load: shoppers, p99: 500ms}}, {db_connections: {database: orders}}, {probes_gate_traffic: {service: web}},
        {kafka_lag: {group: workers, topic: orders, max: 20s, completed: q}}, {scales_out: {workload: web, within: 90s}})",
        "kafka: {brokers: 'kafka:9092'}");
    const TemporaryDirectory folder;
    const auto file = folder.path() / history_file_name;
    LongRun(file, story.history.header).write(length);

    History history;
    Verdict verdict;
    const Run run{story.scenario, history};
    const double reading = cpu_seconds_of([&] { history = read_history(file); });
    const double judging = cpu_seconds_of([&] { verdict = judge(run); });
    const double reporting = cpu_seconds_of([&] { write_reports(run, verdict, folder.path()); });
    const auto megabytes = [](const fs::path& path) { return static_cast<double>(fs::file_size(path)) / 1e6; };
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    fmt::println("\n{} h at {} requests/s over {} pods: history {:.1f} MB, page {:.2f} MB, peak memory {} MiB",
                 length / 1h, format_count(rate), pods, megabytes(file), megabytes(folder.path() / "report.html"),
                 usage.ru_maxrss / 1024);
    fmt::println("  CPU: read {:.2f} s + judge {:.2f} s + report {:.2f} s = {:.2f} s", reading, judging, reporting,
                 reading + judging + reporting);
}

}  // namespace
}  // namespace peakproof::bench

int main(int argc, char** argv) {
    peakproof::bench::report_cost(std::chrono::hours(argc > 1 ? peakproof::parse_count(argv[1]) : 1));
}
