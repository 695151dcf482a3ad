#include "scenarios/shop/service.hpp"

#include <thread>

#include "scenarios/shop/settings.hpp"
#include "support/waiting.hpp"

namespace peakproof::shop {

Service::Service(std::function<bool()> can_serve, Routes routes)
    : pod_(text_setting("POD_NAME", "shop")),
      drain_time_(duration_setting("DRAIN_TIME", "3s")),
      can_serve_(std::move(can_serve)),
      routes_(std::move(routes)),
      server_({.address = text_setting("LISTEN_ADDRESS", "127.0.0.1"),
               .port = static_cast<std::uint16_t>(count_setting("PORT", "8080", 1, 65535))},
              [this](const http::Request& request) { return answer(request); }) {}

void Service::serve_until_drained() const {
    while (sleep_for(24h, interruption())) continue;
    if (drain_time_ == 0s) std::_Exit(0);
    std::this_thread::sleep_for(drain_time_);
}

http::Response Service::route(const http::Request& request) const {
    const auto& path = request.path;
    if (path == "/ping" || path == "/healthz") return {200, "ok\n"};
    if (path == "/ready") return can_serve_() ? http::Response{200, "ok\n"} : http::Response{503, "starting\n"};
    const auto found = routes_.find(path);
    if (found == routes_.end()) return {404, "no such path\n"};
    if (!can_serve_()) return {500, "starting\n"};
    try {
        return found->second(request);
    } catch (const std::exception& error) {
        return {500, error.what()};
    }
}

http::Response Service::answer(const http::Request& request) const {
    auto response = route(request);
    response.headers.try_emplace("x-pod", pod_);
    if (interruption().stop_requested()) response.headers["connection"] = "close";
    return response;
}

}  // namespace peakproof::shop
