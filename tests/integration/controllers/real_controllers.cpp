#include "tests/integration/controllers/real_controllers.hpp"

#include <ranges>

#include <catch2/catch_test_macros.hpp>

#include "support/waiting.hpp"

namespace peakproof::test {
namespace {

constexpr auto deployment_text = R"({"metadata": {"name": "web"}, "spec": {
    "selector": {"matchLabels": {"app": "web"}},
    "template": {"metadata": {"labels": {"app": "web", "revision": "first"}},
                 "spec": {"containers": [{"name": "main", "image": "web"}]}}}})";
// Long ago, so that the HPA takes a pod's first sample.
constexpr auto ready_text = R"({"status": {"phase": "Running", "startTime": "2020-01-01T00:00:00Z",
    "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}})";
/// The HPA's own watch has seen a pod become Ready by then.
constexpr Duration first_sample_after = 500ms;

http::Response list_of(const std::string& kind, const std::string& api, const char* key, json::array items) {
    const json::object list{{"kind", kind}, {"apiVersion", api}, {key, std::move(items)}};
    return {200, json::serialize(list), {{"content-type", "application/json"}}};
}

}  // namespace

RealControllers::RealControllers(std::int64_t replicas, Duration start_up) : start_up_(start_up) {
    api_.create("/api/v1/namespaces", {{"metadata", {{"name", name_space_}}}});
    const auto identity =
        lab::issue_certificate(lab::make_authority("metrics"), {.name = "metrics", .addresses = {"IP:127.0.0.1"}});
    metrics_.emplace(http::ServerOptions{.tls = {{identity.certificate, identity.key}}},
                     [this](const http::Request& request) { return answer(request); });
    api_.create(kube::namespaced_path("v1", name_space_, "services"), json::parse(R"({"metadata": {"name": "metrics"},
                                "spec": {"type": "ExternalName", "externalName": "localhost"}})"));
    register_metrics("metrics.k8s.io");
    register_metrics("external.metrics.k8s.io");
    start_manager();

    const auto deployments = kube::namespaced_path("apps/v1", name_space_, "deployments");
    const auto on_gap = [](Duration, const std::string&) {};  // It shows as a step that comes late.
    const auto note_deployment = [this](const json::value& deployment, bool /*gone*/) {
        const std::scoped_lock lock(mutex_);
        desired_ = integer_at(deployment, "/spec/replicas").value();
        count();
    };
    deployment_watch_.emplace(api_, deployments, kube::Watch::Handlers{note_deployment, on_gap});
    pod_watch_.emplace(api_, kube::namespaced_path("v1", name_space_, "pods"),
                       kube::Watch::Handlers{std::bind_front(&RealControllers::note_pod, this), on_gap});
    kubelet_ = std::jthread([this](const std::stop_token& stop) { ready_pods(stop); });
    auto deployment = json::parse(deployment_text);
    deployment.set_at_pointer("/spec/replicas", replicas);
    api_.create(deployments, deployment);
    until([&](const Census& now) { return now.ready == replicas; });
}

void RealControllers::start_manager() {
    const auto kubeconfig = folder_.path() / "kubeconfig";
    write_file(folder_.path() / "ca.crt", plane_.authority());
    write_file(kubeconfig, fmt::format(R"(
apiVersion: v1
kind: Config
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
clusters: [{{name: test, cluster: {{server: "https://127.0.0.1:{}", certificate-authority: ca.crt}}}}]
users: [{{name: test, user: {{token: "{}"}}}}])",
                                       plane_.port(), ControlPlane::token));
    manager_.emplace(
        std::vector<std::string>{
            lab::tool("kube-controller-manager"), "--kubeconfig=" + kubeconfig.string(), "--leader-elect=false",
            "--secure-port=0", "--controllers=deployment,replicaset,horizontalpodautoscaling",
            fmt::format("--horizontal-pod-autoscaler-sync-period={}s", hpa_cycle / 1s),
            fmt::format("--horizontal-pod-autoscaler-downscale-stabilization={}s", downscale_window / 1s)},
        SIGKILL);
}

void RealControllers::register_metrics(const std::string& group) {
    const std::string services = "/apis/apiregistration.k8s.io/v1/apiservices";
    const json::object service{{"namespace", name_space_}, {"name", "metrics"}, {"port", metrics_->port()}};
    api_.remove(services + "/v1beta1." + group);
    api_.create(services, {{"metadata", {{"name", "v1beta1." + group}}},
                           {"spec",
                            {{"group", group},
                             {"version", "v1beta1"},
                             {"groupPriorityMinimum", 100},
                             {"versionPriority", 100},
                             {"insecureSkipTLSVerify", true},
                             {"service", service}}}});
    REQUIRE(wait_for([&] { return api_.send({.url = "/apis/" + group + "/v1beta1"}).ok(); }, 1min));
}

http::Response RealControllers::answer(const http::Request& request) {
    if (request.path.ends_with("/v1beta1")) return list_of("APIResourceList", "v1", "resources", {});
    const std::scoped_lock lock(mutex_);
    if (!request.path.contains(name_space_) || totals_.empty()) return {404};
    if (readings_ == 0) began_ = Clock::now();
    const double total = totals_[std::min(readings_++, totals_.size() - 1)];
    const auto now = format_utc(std::chrono::system_clock::now());
    const auto thousandths = [](double value) { return fmt::format("{:.0f}m", 1000 * value); };
    if (request.path.contains("external")) {
        const json::object item{{"metricName", "waiting"}, {"timestamp", now}, {"value", thousandths(total)}};
        return list_of("ExternalMetricValueList", "external.metrics.k8s.io/v1beta1", "items", json::array(1, item));
    }
    std::vector<std::string> sampled;
    for (const auto& [name, pod] : pods_) {
        if (pod.ready_since && since(*pod.ready_since) > first_sample_after) sampled.push_back(name);
    }
    const json::object usage{{"cpu", thousandths(total / static_cast<double>(sampled.size()))}};
    json::array items;
    for (const auto& name : sampled) {
        items.push_back(json::object{{"metadata", {{"name", name}}},
                                     {"timestamp", now},
                                     {"window", "1s"},
                                     {"containers", json::array(1, json::object{{"name", "main"}, {"usage", usage}})}});
    }
    return list_of("PodMetricsList", "metrics.k8s.io/v1beta1", "items", std::move(items));
}

void RealControllers::note_pod(const json::value& pod, bool gone) {
    const std::scoped_lock lock(mutex_);
    const auto name = text_at(pod, "/metadata/name");
    if (!gone && !pods_.contains(name)) starting_.emplace_back(Clock::now() + start_up_, name);
    auto& known = pods_[name];
    known.revision = text_at(pod, "/metadata/labels/revision");
    if (!known.ready_since && text_at(pod, "/status/phase") == "Running") known.ready_since = Clock::now();
    if (gone) pods_.erase(name);
    count();
}

void RealControllers::count() {
    Census census{since(began_), desired_, std::ssize(pods_)};
    for (const auto& pod : std::views::values(pods_)) {
        census.ready += pod.ready_since ? 1 : 0;
        census.old += pod.revision != revision_ ? 1 : 0;
    }
    censuses_.push_back(census);
}

void RealControllers::ready_pods(const std::stop_token& stop) {
    const auto next_due = [&]() -> std::optional<std::string> {
        const std::scoped_lock lock(mutex_);
        if (starting_.empty() || starting_.front().first > Clock::now()) return std::nullopt;
        auto name = std::move(starting_.front().second);
        starting_.pop_front();
        return name;
    };
    while (sleep_for(20ms, stop)) {
        while (const auto name = next_due()) {
            try {
                api_.patch(kube::namespaced_path("v1", name_space_, "pods/" + *name + "/status"), kube::Patch::merge,
                           json::parse(ready_text));
            } catch (const kube::ApiError& error) {
                if (error.status != 404) throw;  // It was sent away before it was Ready.
            }
        }
    }
}

std::vector<Census> RealControllers::until(const std::function<bool(const Census&)>& done) {
    const auto is_done = [&] {
        const std::scoped_lock lock(mutex_);
        return done(censuses_.back());
    };
    const bool ended = wait_for(is_done, 5min);
    INFO(manager_->output());
    REQUIRE(ended);
    const std::scoped_lock lock(mutex_);
    return std::exchange(censuses_, {censuses_.back()});
}

std::vector<Census> RealControllers::autoscale(const json::value& spec, std::vector<double> totals) {
    {
        const std::scoped_lock lock(mutex_);
        totals_ = std::move(totals);
        censuses_.back().at = {};
    }
    json::value autoscaler{{"metadata", {{"name", "web"}}}, {"spec", spec}};
    autoscaler.set_at_pointer("/spec/scaleTargetRef",
                              json::object{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", "web"}});
    const auto autoscalers = kube::namespaced_path("autoscaling/v2", name_space_, "horizontalpodautoscalers");
    api_.create(autoscalers, autoscaler);
    auto censuses = until([&](const Census& /*now*/) { return readings_ > totals_.size(); });
    api_.remove(autoscalers + "/web");
    return censuses;
}

std::vector<Census> RealControllers::roll(const std::string& max_surge, const std::string& max_unavailable) {
    sleep_for(2s, {});  // The controllers' burst of calls is part of the input, and takes this long to come back.
    json::value change;
    change.set_at_pointer("/spec/strategy/rollingUpdate",
                          json::object{{"maxSurge", max_surge}, {"maxUnavailable", max_unavailable}});
    {
        const std::scoped_lock lock(mutex_);
        revision_ = random_hex(6);
        change.set_at_pointer("/spec/template/metadata/labels/revision", json::string(revision_));
        began_ = Clock::now();
        censuses_.clear();
        count();
    }
    api_.patch(kube::namespaced_path("apps/v1", name_space_, "deployments/web"), kube::Patch::merge, change);
    return until([](const Census& now) { return now.old == 0 && now.ready == now.desired; });
}

}  // namespace peakproof::test
