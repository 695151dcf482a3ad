#pragma once

#include <deque>

#include "harness/kube/watch.hpp"
#include "support/http_server.hpp"
#include "tests/integration/watch/control_plane.hpp"

namespace peakproof::test {

/// A third of Kubernetes' own. The controllers' limit of 20 pods a second stays.
inline constexpr Duration hpa_cycle = 5s;
inline constexpr Duration downscale_window = 7s;

/// One Deployment at one moment.
struct Census {
    Duration at{};
    std::int64_t desired = 0;
    std::int64_t living = 0;
    std::int64_t ready = 0;
    std::int64_t old = 0;  ///< Living pods of an earlier revision.
};

/// One Deployment under the real kube-controller-manager, with no nodes. It stands in for the kubelet, and marks each
/// pod Ready some time after it is made. It also serves the resource and external metrics APIs.
class RealControllers {
public:
    /// Returns once the pods are Ready.
    RealControllers(std::int64_t replicas, Duration start_up);

    /// Each reading by the HPA is the next of `totals`, which for CPU is spread over the Ready pods. Times count from
    /// the first reading.
    std::vector<Census> autoscale(const json::value& spec, std::vector<double> totals);
    std::vector<Census> roll(const std::string& max_surge, const std::string& max_unavailable);

private:
    struct Pod {
        std::string revision;
        std::optional<Clock::time_point> ready_since;
    };

    void start_manager();
    void register_metrics(const std::string& group);
    http::Response answer(const http::Request& request);
    void note_pod(const json::value& pod, bool gone);
    void count();
    void ready_pods(const std::stop_token& stop);
    std::vector<Census> until(const std::function<bool(const Census&)>& done);

    ControlPlane& plane_ = ControlPlane::shared();
    kube::Client api_ = plane_.client(plane_.port());
    std::string name_space_ = "modelled-" + random_hex(6);
    Duration start_up_;
    TemporaryDirectory folder_;

    std::mutex mutex_;  ///< For the rest of the figures.
    std::map<std::string, Pod> pods_;
    std::deque<std::pair<Clock::time_point, std::string>> starting_;
    std::int64_t desired_ = 0;
    std::string revision_ = "first";
    std::vector<double> totals_;
    std::size_t readings_ = 0;
    Clock::time_point began_ = Clock::now();
    std::vector<Census> censuses_{{}};

    std::optional<http::Server> metrics_;
    std::optional<fixtures::ServerProcess> manager_;
    std::optional<kube::Watch> pod_watch_, deployment_watch_;
    std::jthread kubelet_;
};

}  // namespace peakproof::test
