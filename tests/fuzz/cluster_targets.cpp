// What the Kubernetes client and a lab cluster read.

#include "harness/kube/connection.hpp"
#include "harness/observers/kubernetes_states.hpp"
#include "kind-cluster/embedded/cgroups.hpp"
#include "kind-cluster/images/image.hpp"
#include "kind-cluster/images/shared_libraries.hpp"
#include "kind-cluster/images/user_archive.hpp"
#include "kind-cluster/metrics/api.hpp"
#include "kind-cluster/metrics/cron.hpp"
#include "kind-cluster/metrics/pod_metrics.hpp"
#include "kind-cluster/usage/cgroup_counters.hpp"
#include "support/error.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {
namespace {

/// Around the first of `separator`.
std::pair<std::string_view, std::string_view> halves(std::string_view input, std::string_view separator) {
    const auto at = input.find(separator);
    if (at == std::string_view::npos) return {input, ""};
    return {input.substr(0, at), input.substr(at + separator.size())};
}

}  // namespace

// It never asks for the credentials, so no plugin runs.
void kubeconfig(std::string_view input) {
    static const auto pem = scratch_file("any.pem", "PEM");
    auto document = first_document(input);
    redirect_paths(document, {"certificate-authority", "client-certificate", "client-key"}, pem);
    kube::read_kubeconfig(scratch_file("kubeconfig", json::serialize(yaml::to_json(document))));
}

void kubernetes_objects(std::string_view input) {
    const auto object = yaml::to_json(first_document(input));
    pod_state(object);
    workload_state(text_at(object, "/kind"), object);
    autoscaler_state(object).baseline();
    members_of(object);
}

void cron(std::string_view input) {
    metrics::CronSchedule(std::string(input)).matches(std::chrono::local_days(std::chrono::days(20'000)));
}

/// Two scrapes, with an empty line between them.
void kubelet_text(std::string_view input) {
    const auto [first, second] = halves(input, "\n\n");
    metrics::UsageTracker tracker(15s);
    for (const auto text : {first, second}) {
        for (const auto& [node, usage] : tracker.advance({{"node", metrics::parse_kubelet_text(text)}}).nodes)
            require(usage.cores >= 0 && std::isfinite(usage.cores), "usage is finite");
    }
}

void prometheus_text(std::string_view input) {
    const auto metric = metrics::labelled_metric(input, "requests");
    if (!metric) throw BadInput("no such metric");
    require(std::isfinite(metric->total), "a metric is finite");
}

/// A path and a label selector, with a space between them.
void metrics_request(std::string_view input) {
    const auto [path, selector] = halves(input, " ");
    static const kafka::PartitionLag partition{.committed = 0, .oldest_age = 1s};
    const metrics::Sources sources{
        .list = [](const std::string&) { return json::array(1, json::object()); },
        .usage = [] { return std::make_shared<const metrics::ClusterUsage>(); },
        .lag = [](const metrics::LagKey&) { return std::vector{partition}; },
        .pod_metric = [](const json::value&, const std::string&) { return 1.0; },
        .trigger = [](const std::string&, const std::string&, const std::string&) { return 1.0; }};
    const auto response = metrics::answer({.method = "GET",
                                           .path = std::string(path),
                                           .query = {{"labelSelector", std::string(selector)}},
                                           .client_name = ""},
                                          {}, sources);
    require(response.status != 503, "no exception becomes the answer");
    if (!response.ok()) throw BadInput(response.body);
}

/// /proc/PID/cgroup and /proc/PID/mountinfo, with an empty line between them.
void cgroup_files(std::string_view input) {
    const auto [membership, mounts] = halves(input, "\n\n");
    if (lab::parse_hierarchies(membership, mounts).empty()) throw BadInput("no hierarchy");
}

void cgroup_counters(std::string_view input) {
    const auto [statistics, lone] = halves(input, "\n\n");
    const auto counters = lab::read_counters([&](const std::string& /*controller*/, const std::string& name) {
        return std::string(name.ends_with(".stat") ? statistics : lone);
    });
    if (!counters) throw BadInput("no counters");
    require(counters->cpu >= 0s && counters->working_set >= 0, "no counter is negative");
}

void ldd_output(std::string_view input) {
    if (lab::parse_ldd_output(input, "program").empty()) throw BadInput("no library");
}

void image_archive(std::string_view input) {
    lab::unpack_user_archive(scratch_file("image.tar", input), "shop:dev", scratch_file("unpacked.tar", ""));
}

std::vector<Seed> image_archives() {
    const auto file = scratch_file("seed.tar", "");
    lab::write_archive({.name = "shop:dev"}, file);
    return {{"an image with no layers", read_file(file)}};
}

}  // namespace peakproof::fuzz
