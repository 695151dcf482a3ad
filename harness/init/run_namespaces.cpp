#include "harness/init/run_namespaces.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "harness/init/survey.hpp"
#include "manifests/outside_hosts.hpp"
#include "manifests/patching.hpp"
#include "manifests/server_url.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

/// The one by which the objects' settings call their own Services.
std::string namespace_called(const std::vector<yaml::Node>& objects) {
    const manifest::OwnServices services(objects, "");
    for (const auto& found : manifest::outside_hosts(objects, "")) {
        const auto labels = split(found.host, '.');
        const auto end = found.host.ends_with(".default") ? labels.end() : std::ranges::find(labels, "svc");
        const bool has_namespace = end - labels.begin() >= 2 && (end != labels.end() || labels.back() == "default");
        if (has_namespace && services.find(end[-2]) != nullptr && is_namespace_name(end[-1])) return end[-1];
    }
    return {};
}

// A chart may put a RoleBinding or an agent among the cluster's own, which is no part of a rehearsal.
std::set<std::string> namespaces_stated(const std::vector<yaml::Node>& objects, const audit::Model& model) {
    const bool has_others = std::ranges::any_of(model.workloads, [](const audit::Workload& one) {
        return !is_clusters_namespace(one.object->root.at("metadata.namespace").text());
    });
    std::set<std::string> stated;
    for (const auto& object : objects) {
        const auto& name_space = object["metadata"]["namespace"].text;
        const bool is_left_out = is_clusters_namespace(name_space) && has_others;
        if (is_namespace_name(name_space) && !is_left_out) stated.insert(name_space);
    }
    return stated;
}

}  // namespace

bool is_namespace_name(const std::string& text) {
    constexpr std::size_t longest = 63;
    return !text.empty() && text.size() <= longest && manifest::host_in(text) == text && !text.contains('.') &&
           !text.starts_with('-') && !text.ends_with('-');
}

Scenario run_namespaces(const std::vector<yaml::Node>& objects, const DraftOptions& options) {
    Scenario run;
    auto& home = run.name_space = options.name_space;
    if (!home.empty() && !is_namespace_name(home))
        throw BadInput("--namespace: '" + printable(home) + "' is not a valid namespace name");
    const audit::Model model(objects, {.name_space = home});
    if (model.workloads.empty())
        throw BadInput(
            "there is no workload to write a scenario for" +
            (options.unfollowed.empty()
                 ? ""
                 : fmt::format(
                       ": {} could not be followed, such as {}. Pass --chart NAME=PATH with a copy of its chart.",
                       counted(std::ssize(options.unfollowed), "release"), printable(options.unfollowed.front()))));
    auto stated = namespaces_stated(objects, model);
    if (home.empty() && stated.empty()) home = namespace_called(objects);
    // A run puts what states no namespace in its own, which must then be none of several others'.
    const auto states_none = [](const audit::Workload& one) {
        return one.object->root.at("metadata.namespace").absent();
    };
    if (home.empty() && stated.size() > 1 && std::ranges::any_of(model.workloads, states_none)) home = "default";
    if (home.empty() && !stated.empty()) {
        const auto found = survey(objects, model, options.traffic);
        const auto& first = found.entry_points.empty() ? found.busiest() : *found.entry_points.front().workload;
        const auto& own = first.object->name_space;
        home = stated.contains(own) ? own : *stated.begin();
    }
    stated.erase(home);
    run.other_namespaces.assign_range(stated);
    return run;
}

}  // namespace peakproof
