#include "traffic/log_requests.hpp"

#include <set>

#include <fmt/ranges.h>

#include "model/load/words.hpp"
#include "support/text.hpp"
#include "traffic/shapes.hpp"

namespace peakproof::traffic {
namespace {

// Production's ids are not in a new database. Seed data begins at 1, and seldom has more rows than this.
constexpr std::uint64_t seeded_rows = 100;
constexpr double smallest_share = 0.001;

std::string number_between(std::uint64_t lowest, std::uint64_t highest) {
    const bool years = lowest >= 1990 && highest <= 2100;
    if (highest > seeded_rows && !years) std::tie(lowest, highest) = std::pair(std::uint64_t{1}, seeded_rows);
    return lowest == highest ? std::to_string(lowest) : fmt::format("{{{{random {} {}}}}}", lowest, highest);
}

bool is_tracking(std::string_view name) {
    return name.starts_with("utm_") || is_listed(name, "gclid fbclid msclkid _ _ga ref");
}

/// Those that choose a view of the data, and say nothing of who asked.
bool names_view(std::string_view name) {
    auto words = words_of(name);
    if (words.size() > 1 && is_listed(words.back(), "by field")) words.pop_back();
    return !words.empty() &&
           is_listed(words.back(),
                     "page limit offset size count per skip take top sort order dir direction format lang "
                     "language locale currency view mode type status category fields include expand version") &&
           !names_id(name) && !names_secret(name);
}

class RouteWriter {
public:
    explicit RouteWriter(Drafter& drafter) : drafter_(drafter) {}

    /// Returns the variable that it lacks, if it cannot be sent.
    std::optional<std::string> add(const Route& route) {
        if (drafter_.options.personal_data && !route.tally.samples.empty()) {
            add_samples(route);
            return std::nullopt;
        }
        std::string path;
        std::string_view before = "path";
        bool numbered = false;
        for (const auto& [text, lowest, highest] : route.parts) {
            path += '/';
            if (!text.starts_with('{')) {
                path += text;
                before = text;
                continue;
            }
            auto variable = Drafter::variable_for(singular(before) + " id");
            const auto given = Drafter::in_url_if_set(variable);
            if (!given && !text.starts_with(number_mark)) return variable;
            numbered = numbered || !given;
            path += (given ? *given : number_between(lowest, highest)) + std::string(format_ending(text));
        }
        if (numbered) numbered_.push_back(route.name());
        add_entry(route, path + usual_query(route), static_cast<double>(route.tally.requests));
        return std::nullopt;
    }

    void add_notes() const {
        if (!numbered_.empty()) {
            drafter_.note(
                fmt::format("Ids of at most {} are drawn for {}. Seed the deployment with them, or those requests will "
                            "be answered 404.",
                            seeded_rows, listed(numbered_)));
        }
        if (bodiless_) drafter_.note("A log holds no bodies, so give the requests that write a 'body'.");
    }

private:
    void add_entry(const Route& route, std::string path, double weight) {
        HttpStep step{.tag = route.name(), .path = std::move(path), .method = route.method};
        std::set<std::int64_t> statuses;
        std::int64_t redirects = 0;
        for (const auto& [status, count] : route.tally.successes) {
            statuses.insert(status == 304 ? 200 : status);
            redirects += status >= 300 && status != 304 ? count : 0;
        }
        // A route that redirects now and then is sending strangers to log in, which is no success.
        if (redirects * 2 > route.tally.succeeded()) step.expect = Expectation{std::ranges::to<std::vector>(statuses)};
        bodiless_ = bodiless_ || (!is_safe_method(route.method) && route.method != "DELETE");
        drafter_.mix.push_back({std::max(weight, 1.0), {std::move(step)}});
    }

    void add_samples(const Route& route) {
        std::map<std::string, double> shares;
        for (const auto& sample : route.tally.samples) {
            const auto target = split_target(sample);
            std::vector<std::string> kept;
            for (const auto& [name, value, bare] : parameters_of(target.query)) {
                if (is_tracking(name)) continue;
                const auto text =
                    names_secret(name) ? Drafter::in_url(Drafter::variable_for(name)) : as_url_part(value);
                kept.push_back(as_url_part(name) + (bare ? "" : '=' + text));
            }
            shares[fmt::format("{}{}{}", as_url_part(target.path), kept.empty() ? "" : "?", fmt::join(kept, "&"))] +=
                1 / static_cast<double>(route.tally.samples.size());
        }
        for (const auto& [path, share] : shares)
            add_entry(route, path, share * static_cast<double>(route.tally.requests));
    }

    static std::optional<std::string> made_up_value(std::string_view name,
                                                    const std::vector<std::string_view>& values) {
        constexpr std::size_t longest_choice = 24;
        if (names_secret(name)) return Drafter::in_url(Drafter::variable_for(name));
        if (auto stand_in = stand_in_for(name)) return stand_in;
        if (holds_email(url_decoded(values[0]))) return std::string(made_up_email);
        if (is_listed(name, "q query search term keyword keywords text s")) return "test";
        if (auto given = Drafter::in_url_if_set(Drafter::variable_for(name))) return given;
        const auto usual =
            std::ranges::max(values, {}, [&](std::string_view value) { return std::ranges::count(values, value); });
        const bool numbers = std::ranges::all_of(values, is_number);
        const bool plain = usual.size() <= longest_choice &&
                           (numbers ? usual.size() <= 4
                                    : !is_token(usual) && is_route_word(usual.substr(0, usual.find_first_of(",:"))));
        if (is_listed(usual, "true false") ||
            (names_view(name) && (plain || is_listed(name, "currency")) && !usual.contains('@')))
            return as_url_part(usual.substr(0, longest_choice));
        if (numbers)
            return number_between(
                1, std::ranges::all_of(values, [](auto value) { return value.size() == 1; }) ? 1 : seeded_rows);
        return std::nullopt;
    }

    /// The parameters that at least half of its requests had.
    std::string usual_query(const Route& route) {
        std::map<std::string_view, std::vector<std::string_view>> values;
        for (const auto& sample : route.tally.samples) {
            for (const auto& [name, value, bare] : parameters_of(split_target(sample).query)) {
                if (!bare && !is_tracking(name) && is_route_word(name.substr(0, name.find_first_of("[%"))))
                    values[name].push_back(value);
            }
        }
        std::string query;
        for (const auto& [name, seen] : values) {
            if (seen.size() * 2 < route.tally.samples.size()) continue;
            if (const auto value = made_up_value(name, seen)) {
                query += (query.empty() ? '?' : '&') + as_url_part(name) + '=' + *value;
            } else {
                drafter_.leave_out(
                    "their values may be personal (set the variable and draft again, or pass --personal-data)",
                    fmt::format("?{}= ({})", name, Drafter::variable_for(name)));
            }
        }
        return query;
    }

    Drafter& drafter_;
    std::vector<std::string> numbered_;
    bool bodiless_ = false;
};

}  // namespace

void draft_routes(const std::vector<Route>& routes, std::int64_t total, Drafter& drafter) {
    RouteWriter writer(drafter);
    std::size_t kept = 0;
    double kept_share = 0;
    for (const auto& route : routes) {
        const double share = static_cast<double>(route.tally.requests) / static_cast<double>(total);
        if (share < smallest_share || kept == most_routes) break;
        const auto name = fmt::format("{} ({})", route.name(), format_share(share));
        if (route.tally.successes.empty()) {
            drafter.leave_out("they never succeeded", name);
        } else if (!is_safe_method(route.method) && !drafter.options.unsafe_methods) {
            drafter.leave_out("they write (--unsafe-methods sends them)", name);
        } else if (is_logout(route.name())) {
            drafter.leave_out("they would end the session", name);
        } else if (const auto variable = writer.add(route)) {
            drafter.leave_out("they need an id that exists (set the variable and draft again, or pass --personal-data)",
                              fmt::format("{} ({}, {})", route.name(), format_share(share), *variable));
        } else {
            ++kept;
            kept_share += share;
        }
    }
    drafter.note(fmt::format("The mix has {} of {} routes, with {} of the requests{}.", kept, routes.size(),
                             format_share(kept_share),
                             kept < routes.size() ? "; they also take the others' share of the rate" : ""));
    writer.add_notes();
}

}  // namespace peakproof::traffic
