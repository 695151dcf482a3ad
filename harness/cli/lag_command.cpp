#include <fmt/format.h>

#include "clients/lag_reader.hpp"
#include "harness/cli/command.hpp"
#include "model/scenario/overrides.hpp"

namespace peakproof::cli {
namespace {

using Partitions = std::vector<kafka::PartitionLag>;

struct LagArguments {
    kafka::Settings settings;
    kafka::LagQuery query;
    std::vector<std::string> properties;
    bool as_json = false;
};

void print_json(const kafka::LagQuery& query, const Partitions& partitions, const kafka::TotalLag& total) {
    json::array rows;
    for (const auto& lag : partitions) {
        rows.push_back(json::object{{"partition", lag.partition},
                                    {"committed", to_json(lag.committed)},
                                    {"low", lag.low},
                                    {"end", lag.end},
                                    {"messages", to_json(kafka::known_lag(lag))},
                                    {"oldest_seconds", to_json(lag.oldest_age.transform(to_seconds))}});
    }
    fmt::print("{}", pretty(json::object{{"group", query.group},
                                         {"topic", query.topic},
                                         {"messages", to_json(total.messages)},
                                         {"oldest_seconds", to_json(total.oldest_age.transform(to_seconds))},
                                         {"partitions", rows}}));
}

void print_table(const Partitions& partitions, const kafka::TotalLag& total) {
    constexpr auto row = "{:>9}  {:>14}  {:>14}  {:>12}  {:>10}";
    const auto count = [](std::optional<std::int64_t> value) { return value ? format_count(*value) : "unknown"; };
    const auto age = [](std::optional<Duration> value) { return value ? format_duration(*value) : "unknown"; };
    fmt::println(row, "partition", "committed", "end", "lag", "oldest");
    for (const auto& lag : partitions) {
        fmt::println(row, lag.partition, lag.committed ? format_count(*lag.committed) : "never", format_count(lag.end),
                     count(kafka::known_lag(lag)), age(lag.oldest_age));
    }
    fmt::println(row, "all", "", "", count(total.messages), age(total.oldest_age));
    for (const auto& lag : partitions) {
        if (lag.committed.value_or(lag.low) >= lag.low) continue;
        fmt::println("Partition {} deleted {} offsets before the group read them.", lag.partition,
                     format_count(lag.low - *lag.committed));
    }
}

ExitCode show_lag(LagArguments options) {
    options.settings.properties = parse_assignments("-X", options.properties);
    if (options.settings.brokers.empty() || options.query.group.empty() || options.query.topic.empty()) {
        throw BadInput("--brokers, --group and --topic must not be empty");
    }
    options.query.timeout = 10s;
    const auto partitions = kafka::LagReader(options.settings, options.query).read();
    const auto total = kafka::total_lag(partitions);
    options.as_json ? print_json(options.query, partitions, total) : print_table(partitions, total);
    return total.messages && total.oldest_age ? ExitCode::go : ExitCode::inconclusive;
}

}  // namespace

Action lag_command(CLI::App& command) {
    const auto options = std::make_shared<LagArguments>();
    command.add_option("--brokers", options->settings.brokers, "Bootstrap servers, as host:port[,host:port].")
        ->required();
    command.add_option("--group", options->query.group, "The consumer group. It is never joined.")->required();
    command.add_option("--topic", options->query.topic, "The topic.")->required();
    command.add_option("-X,--property", options->properties, "A librdkafka property, as NAME=VALUE. May be repeated.");
    command.add_flag("--json", options->as_json, "Print JSON.");
    command.footer("Exits with 2 if the lag is unknown.");
    return [options] { return show_lag(*options); };
}

}  // namespace peakproof::cli
