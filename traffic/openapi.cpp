// Chooses and weighs a document's operations.

#include <cmath>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "model/load/words.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "support/yaml_truth.hpp"
#include "traffic/drafter.hpp"
#include "traffic/openapi_operation.hpp"
#include "traffic/shapes.hpp"
#include "traffic/texts.hpp"

namespace peakproof::traffic {
namespace {

// A guess, since a document says nothing of use: reads far outnumber writes, and deep paths are the rarer ones.
constexpr double read_weight = 10;
constexpr double nested_read_weight = 5;
constexpr double write_weight = 2;
constexpr double delete_weight = 1;

void require_openapi_3(const yaml::Node& root) {
    if (root["swagger"])
        throw BadInput(fmt::format("{}: it is Swagger 2; convert it to OpenAPI 3", root["swagger"].where.to_string()));
    if (!root["openapi"].text.starts_with('3'))
        throw BadInput(
            fmt::format("{}: expected an OpenAPI document with 'openapi: 3.x', a HAR file with 'log.entries', or a log "
                        "with one JSON object a line",
                        root.where.to_string()));
}

std::vector<Operation> operations_of(ApiDocument& document, Drafter& drafter) {
    std::vector<Operation> all;
    for (const auto& entry : document.root()["paths"].children) {
        try {
            const auto& item = document.resolved(entry);
            for (const auto& node : item.children) {
                const auto method = boost::to_upper_copy(node.key);
                if (entry.key.starts_with('/') && is_listed(method, "GET HEAD POST PUT PATCH DELETE"))
                    all.push_back({method, entry.key.substr(0, entry.key.find('#')), &item, &node});
            }
        } catch (const Undraftable& why) {
            drafter.leave_out(why.reason, entry.key);
        }
    }
    return all;
}

double weight_of(const Operation& operation) {
    constexpr double heaviest = 1e9;
    if (const auto& given = (*operation.node)["x-weight"]) {
        const auto weight = whole_text_as<double>(given.text);
        if (!weight || *weight != std::floor(*weight) || *weight < 0 || *weight > heaviest)
            throw BadInput(
                fmt::format("{}: x-weight: expected a whole number of zero or more", given.where.to_string()));
        return *weight;
    }
    if (!is_safe_method(operation.method)) return operation.method == "DELETE" ? delete_weight : write_weight;
    return operation.path.contains("}/") || operation.method == "HEAD" ? nested_read_weight : read_weight;
}

std::string_view why_not_sent(const Operation& operation, const Options& options, bool has_others) {
    if (!is_safe_method(operation.method) && !options.unsafe_methods) return "they write (--unsafe-methods sends them)";
    if ((*operation.node)["x-weight"]) return weight_of(operation) == 0 ? "their x-weight is 0" : "";
    if (yaml::is_true((*operation.node)["deprecated"].text)) return "they are deprecated";
    if (is_monitoring(operation.path) && has_others) return "they are for monitoring";
    return is_logout(operation.path) ? "they would end the session" : "";
}

void note_needs(Drafter& drafter) {
    std::vector<std::string> listing;
    std::vector<std::string> fixed;
    bool basic = false;
    for (const auto& journey : drafter.mix) {
        const auto& last = journey.steps.back();
        if (journey.steps.size() > 1 && journey.steps[0].method == "GET") listing.push_back(last.tag);
        if (journey.steps.size() == 1 && last.tag.contains('{') && !last.path.contains("{{data."))
            fixed.push_back(last.tag);
        basic =
            basic || (last.headers.contains("Authorization") && last.headers.at("Authorization").starts_with("Basic "));
    }
    if (!listing.empty())
        drafter.note(fmt::format("A list is fetched first, and must not be empty, for the id in {}.", listed(listing)));
    if (!fixed.empty())
        drafter.note(fmt::format("The deployment must have what the document's example names, or else id 1, for {}.",
                                 listed(fixed)));
    if (basic) drafter.note("Basic authentication takes user:password in base64.");
}

}  // namespace

Draft from_openapi(yaml::Node root, const Options& options, const FileReader& read_other) {
    require_openapi_3(root);
    const auto name = *root.where.file;
    ApiDocument document(std::move(root), read_other);
    Drafter drafter(options);
    const auto all = operations_of(document, drafter);
    const bool has_others =
        std::ranges::any_of(all, [&](const Operation& each) { return why_not_sent(each, options, true).empty(); });
    auto heaviest_first = all;
    std::ranges::stable_sort(heaviest_first, std::greater(), weight_of);
    std::set<std::string> tags;
    for (const auto& operation : heaviest_first) {
        try {
            if (const auto why = why_not_sent(operation, options, has_others); !why.empty())
                throw Undraftable{std::string(why), ""};
            if (tags.size() >= most_routes) throw Undraftable{"the mix is full (x-weight moves one up)", ""};
            drafter.mix.push_back({weight_of(operation), steps_for(operation, all, document, options)});
            tags.insert_range(drafter.mix.back().steps | std::views::transform(&HttpStep::tag));
        } catch (const Undraftable& why) {
            drafter.leave_out(why.reason, operation.name() + (why.detail.empty() ? "" : " (" + why.detail + ")"));
        }
    }
    const auto server = server_of(document.root());
    drafter.draft.host = split_target(server).host;
    drafter.note(fmt::format("{} is an OpenAPI document of {}, of which the mix has {}.", printable(name),
                             counted(std::ssize(all), "operation"), drafter.mix.size()));
    if (std::ranges::none_of(all, [](const Operation& each) { return static_cast<bool>((*each.node)["x-weight"]); }))
        drafter.note("It does not say how often each is called, so the weights are a guess.");
    note_needs(drafter);
    return drafter.finish(name);
}

}  // namespace peakproof::traffic
