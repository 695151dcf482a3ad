// Decides which series are rates of requests, and in what unit.

#include <cmath>
#include <map>

#include <boost/regex.hpp>
#include <fmt/ranges.h>

#include "model/load/recording_parts.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace peakproof::recorded {
namespace {

constexpr std::string_view rate_words = "rate irate throughput durchsatz débit";
constexpr std::string_view count_words = "count increase anzahl nombre";
constexpr std::string_view request_words = "requests request hits calls anfragen aufrufe zugriffe requêtes";

bool names_other_measure(std::string_view measure) {
    static constexpr std::string_view others =
        "latency latenz latence duration dauer durée antwortzeit ms cpu memory bytes percent percentile quantile "
        "replicas apdex";
    const auto words = words_of(measure);
    const auto has = [&](std::string_view one, std::string_view next) {
        return std::ranges::any_of(std::views::pairwise(words), [&](const auto& pair) {
            return std::get<0>(pair) == one && is_listed(std::get<1>(pair), next);
        });
    };
    // The count of a histogram of durations is a count of requests.
    if (any_word_listed(measure, "count") && !any_word_listed(measure, "replicas")) return false;
    return any_word_listed(measure, others) || measure.contains('%') || has("response", "time") ||
           has("p", "50 75 90 95 99 999");
}

bool names_requests(std::string_view measure) {
    return period_named(measure) || any_word_listed(measure, rate_words) || any_word_listed(measure, request_words) ||
           any_word_listed(measure, count_words);
}

/// Whether adding it to the others might count the same requests twice.
bool may_overlap(const Series& series) {
    static constexpr std::string_view views =
        "total all gesamt summe min max minimum maximum avg average mean median peak errors error failed failures "
        "previous ago yesterday forecast limit threshold";
    return !series.name.contains('/') && !series.name.contains('{') && any_word_listed(series.name, views);
}

bool is_sum_of_rest(const Series& total, const std::vector<Series>& all) {
    constexpr double rounding = 0.02;  // Dashboards show three digits.
    std::map<double, double> rest;
    for (const auto& series : all) {
        for (const auto& sample : series.samples) rest[sample.time] += &series == &total ? 0 : sample.amount;
    }
    return std::ranges::all_of(total.samples, [&](const Sample& sample) {
        return std::abs(rest[sample.time] - sample.amount) <= rounding * sample.amount;
    });
}

std::vector<std::string> series_names(const std::vector<Series>& all) {
    constexpr std::size_t most_shown = 12;
    return std::ranges::to<std::vector>(all | std::views::take(most_shown) | std::views::transform(&Series::name));
}

void keep_named(std::vector<Series>& all, const std::vector<std::string>& names) {
    if (names == std::vector<std::string>{"*"}) return;
    const auto is_called = [](const Series& series, const std::string& name) {
        return std::ranges::contains_subrange(words_of(series.measure + ' ' + series.name), words_of(name));
    };
    const auto is_exactly = [](const Series& series, const std::string& name) {
        return words_of(series.name) == words_of(name);
    };
    std::vector<bool> kept(all.size());
    for (const auto& name : names) {
        const bool exact = std::ranges::any_of(all, [&](const Series& series) { return is_exactly(series, name); });
        bool found = false;
        for (std::size_t index = 0; index < all.size(); ++index) {
            if (exact ? is_exactly(all[index], name) : is_called(all[index], name)) kept[index] = found = true;
        }
        if (!found)
            throw BadInput(
                fmt::format("'columns' has '{}', which names no series; {}", name, suggest(name, series_names(all))));
    }
    std::vector<Series> chosen;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (kept[index]) chosen.push_back(std::move(all[index]));
    }
    all = std::move(chosen);
}

void keep_requests(std::vector<Series>& all) {
    const auto total = std::ranges::find_if(
        all, [](const Series& series) { return any_word_listed(series.name, "total all sum gesamt summe"); });
    if (all.size() > 2 && total != all.end() && is_sum_of_rest(*total, all)) all = {Series(*total)};
    const auto of_requests = [](const Series& series) { return series.per_second || names_requests(series.measure); };
    const bool other = std::ranges::any_of(
        all, [](const Series& series) { return !series.per_second && names_other_measure(series.measure); });
    const bool mixed = std::ranges::any_of(all, of_requests) && !std::ranges::all_of(all, of_requests);
    // "rps" beside "rpm" is the same traffic twice.
    const bool two_units = std::ranges::any_of(
        all, [&](const Series& series) { return period_named(series.name) != period_named(all[0].name); });
    if (!other && (all.size() == 1 || !(mixed || two_units || std::ranges::any_of(all, may_overlap)))) return;
    throw BadInput(
        fmt::format("'{}' may not {}; beside 'replay', name those to use with 'columns', or write "
                    "'columns: \"*\"' for all",
                    fmt::join(series_names(all), "', '"),
                    all.size() == 1 ? "be a rate of requests" : "all be rates of requests that add up"));
}

/// The period of a query such as "rate(x[1m]) * 60" or "rate(count(*), 1 minute)".
double period_of_rate(const std::string& measure) {
    const auto words = words_of(measure);
    if (measure.contains("),") && words.size() >= 2) {
        const auto count = whole_text_as<int>(words[words.size() - 2]);
        if (const auto unit = time_unit(words.back()); unit && count > 0) return *unit * *count;
    }
    static const boost::regex labels(R"(\{[^}]*+\}| )");
    static const boost::regex arithmetic(R"((?:^|\()([\d.]++)\*|\*([\d.]++)|\)/[\d.]++)");
    const auto query = boost::regex_replace(measure, labels, "");
    boost::smatch found;
    if (!boost::regex_search(query, found, arithmetic)) return 1;
    const auto factor = found.str(1) + found.str(2);
    if (is_listed(factor, "60 3600 86400")) return parse_number(factor);
    throw BadInput(fmt::format(
        "'{}' scales a rate; beside 'replay', say what time each number counts requests over with 'per'", measure));
}

/// A heading may count in thousands, as in "k req/s".
double magnitude_of(std::string_view measure) {
    const auto words = words_of(measure);
    const auto counts_in_k = [](const std::string& one, const std::string& next) {
        return one == "k" && (is_listed(next, request_words) || is_listed(next, "req reqs rps qps rpm"));
    };
    if (any_word_listed(measure, "million millions mio")) return 1e6;
    return any_word_listed(measure, "thousand thousands tsd krps kqps krpm kreq") || measure.contains("(k)") ||
                   std::ranges::adjacent_find(words, counts_in_k) != words.end()
               ? 1e3
               : 1;
}

/// As in "checkouts/min", whatever is counted. With no slash, "min" may be a minimum.
std::optional<double> period_at_end(std::string_view measure) {
    const auto words = words_of(measure);
    if (words.size() < 2 || measure.contains('{') || measure.contains('[')) return std::nullopt;
    const auto unit = time_unit(words.back());
    if (!unit || *unit <= 1) return std::nullopt;
    const auto slash = measure.find('/');
    if (slash != std::string_view::npos)
        return slash == measure.rfind('/') && slash > 0 && measure[slash - 1] != ' ' ? unit : std::nullopt;
    throw BadInput(fmt::format("'{}' may count over a second or over {} s; beside 'replay', say which with 'per'",
                               measure, *unit));
}

/// The range in "increase(x[5m])".
std::optional<double> range_of(std::string_view measure) {
    const auto open = measure.rfind('[');
    return open != std::string_view::npos ? period_named("per " + std::string(measure.substr(open))) : std::nullopt;
}

bool is_raw_counter(const Series& series) {
    const auto metric = std::string_view(series.measure).substr(0, series.measure.find('{'));
    return (metric.ends_with("_total") || metric.ends_with("_seconds_count")) && !metric.contains(':') &&
           !metric.contains('(');
}

double period_of(const Series& series, std::string_view context, double step) {
    const auto& measure = series.measure;
    if (const auto named = period_named(measure)) return *named;
    if (is_raw_counter(series))
        throw BadInput(fmt::format("'{}' is a counter, not a rate; export its rate(), or say what it counts with 'per'",
                                   series.name));
    if (const auto named = period_named(context)) return *named;
    if (!measure.contains("),")) {
        if (const auto named = period_at_end(measure)) return *named;
    }
    if (any_word_listed(measure, "rate irate")) return period_of_rate(measure);
    if (measure.contains("increase(") && range_of(measure)) return *range_of(measure);
    if (any_word_listed(measure, count_words) && !measure.contains('_') && step > 0) return step;
    if (is_listed(measure, "doc_count") || measure.contains("as_count()")) return step > 0 ? step : 1;
    const bool doubtful = any_word_listed(measure, request_words) || any_word_listed(measure, count_words) ||
                          any_word_listed(measure, "throughput");
    if (!doubtful || step == 1 || step == 0) return 1;
    throw BadInput(
        fmt::format("'{0}' may be a second's, or all of the {1} s between two samples; beside 'replay', "
                    "write 'per: 1s' or 'per: {1}s'",
                    measure, step));
}

}  // namespace

double step_of(const Series& series) {
    std::vector<double> gaps;
    for (const auto& [before, after] : std::views::pairwise(series.samples)) gaps.push_back(after.time - before.time);
    if (gaps.empty()) return 0;
    // The lower quartile: buckets with nothing in them are often left out, and the last may be cut short.
    const auto usual = gaps.begin() + (std::ssize(gaps) / 4);
    std::ranges::nth_element(gaps, usual);
    return *usual;
}

void settle_rates(std::vector<Series>& all, std::string_view context, const RecordingHints& hints) {
    std::erase_if(all, [](const Series& series) { return series.samples.empty(); });
    for (auto& series : all) std::ranges::stable_sort(series.samples, {}, &Sample::time);
    if (all.empty()) return;
    if (hints.columns.empty()) {
        keep_requests(all);
    } else {
        keep_named(all, hints.columns);
    }
    const double step =
        step_of(*std::ranges::max_element(all, {}, [](const Series& series) { return series.samples.size(); }));
    for (auto& series : all) {
        if (series.per_second) continue;
        const double period = hints.per ? to_seconds(*hints.per) : period_of(series, context, step);
        const double magnitude = magnitude_of(series.measure);
        for (auto& sample : series.samples) sample.amount = sample.amount * magnitude / period;
    }
}

}  // namespace peakproof::recorded
