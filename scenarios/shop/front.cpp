#include "scenarios/shop/roles.hpp"
#include "scenarios/shop/service.hpp"
#include "scenarios/shop/upstream.hpp"

namespace peakproof::shop {

void run_front() {
    Upstream orchestrator("ORCHESTRATOR");
    const auto plan = [&](const http::Request&) {
        auto answer = orchestrator.call();
        if (!answer) return http::Response{502, "no orchestrator answered\n"};
        return http::Response{200, answer->body, {{"x-pod", answer->headers["x-pod"]}}};
    };
    Service([] { return true; }, {{"/plan", plan}}).serve_until_drained();
}

}  // namespace peakproof::shop
