#include <ctime>
#include <semaphore>

#include <boost/json.hpp>
#include <boost/scope/scope_exit.hpp>

#include "clients/http.hpp"
#include "scenarios/shop/pool.hpp"
#include "scenarios/shop/roles.hpp"
#include "scenarios/shop/service.hpp"
#include "scenarios/shop/settings.hpp"

namespace peakproof::shop {
namespace {

std::chrono::nanoseconds thread_cpu_time() {
    timespec used{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// CPU time rather than wall time, so a request costs the same on a busy node as on an idle one.
void compute_for(Duration length) {
    const auto until = thread_cpu_time() + length;
    while (thread_cpu_time() < until) continue;
}

class Orchestrator {
public:
    bool can_serve() const { return pool_.filled() && Clock::now() >= warm_at_; }

    http::Response plan() {
        // Without this an overloaded pod thrashes between ever more threads, and never recovers.
        if (!slots_.try_acquire_for(1s)) return {503, "busy\n"};
        const boost::scope::scope_exit release([&] { slots_.release(); });
        compute_for(cpu_per_request_);
        const auto rows = pool_.query("select name from plans where id = $1", {std::to_string(requests_++ % 100)});
        const auto suggestion = ask_model();
        const boost::json::object body{{"plan", rows.at(0).at(0).value()},
                                       {"suggestion", suggestion.value_or("the usual")},
                                       {"fallback", !suggestion}};
        return {200, boost::json::serialize(body), {{"content-type", "application/json"}}};
    }

private:
    std::optional<std::string> ask_model() const {
        try {
            auto response = client_.send(model_call_);
            return response.ok() ? std::optional(std::move(response.body)) : std::nullopt;
        } catch (const http::TransportError&) {
            return std::nullopt;
        }
    }

    const Clock::time_point warm_at_ = Clock::now() + duration_setting("WARM_UP", "3s");
    const Duration cpu_per_request_ = duration_setting("CPU_PER_REQUEST", "1ms");
    const http::Call model_call_{.url = text_setting("GATEWAY_URL"),
                                 .timeout = duration_setting("GATEWAY_TIMEOUT", "250ms")};
    std::counting_semaphore<> slots_{4};
    http::Client client_;
    Pool pool_{"orchestrator"};
    std::atomic<unsigned> requests_ = 0;
};

}  // namespace

void run_orchestrator() {
    Orchestrator orchestrator;
    Service([&] { return orchestrator.can_serve(); }, {{"/plan", [&] { return orchestrator.plan(); }}})
        .serve_until_drained();
}

}  // namespace peakproof::shop
