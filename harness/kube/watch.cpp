#include "harness/kube/watch.hpp"

#include <set>

#include <fmt/format.h>

#include "support/waiting.hpp"

namespace peakproof::kube {
namespace {

constexpr Duration retry_pause = 250ms;

}  // namespace

Watch::Watch(Client client, std::string path, Handlers handlers)
    : client_(std::move(client)), path_(std::move(path)), handlers_(std::move(handlers)) {
    list();
    thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

void Watch::list() {
    const auto listing = client_.list(path_);
    auto vanished = known_;
    for (const auto& object : listing.items) {
        vanished.erase(text_at(object, "/metadata/uid"));
        deliver(object, false);
    }
    for (const auto& [uid, object] : vanished) deliver(object, true);
    version_ = listing.resource_version;
}

void Watch::follow(const std::stop_token& stop) {
    std::optional<Clock::time_point> broken_since;
    std::string reason;
    const auto close_gap = [&] {
        if (broken_since && handlers_.on_gap) handlers_.on_gap(since(*broken_since), reason);
        broken_since.reset();
    };
    while (!stop.stop_requested()) {
        try {
            if (version_.empty()) list();
            close_gap();
            stream(stop);
        } catch (const std::exception& error) {
            if (stop.stop_requested()) break;
            if (!broken_since) reason = error.what();
            broken_since = broken_since.value_or(Clock::now());
            version_.clear();
            sleep_for(retry_pause, stop);
        }
    }
    close_gap();
}

// The server ends the stream at timeoutSeconds, and the next one resumes from the last version with nothing missed.
void Watch::stream(const std::stop_token& stop) {
    std::string pending;
    const auto on_data = [&](std::string_view data) {
        pending += data;
        for (auto end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
            handle(json::parse(std::string_view(pending).substr(0, end), {}, {.max_depth = 200}));
            pending.erase(0, end + 1);
        }
    };
    const auto url = fmt::format("{}{}watch=true&allowWatchBookmarks=true&timeoutSeconds=300&resourceVersion={}", path_,
                                 path_.contains('?') ? '&' : '?', version_);
    require_ok(client_.send({.url = url, .timeout = 330s, .stop = stop, .on_data = on_data}), "watch " + path_);
}

void Watch::handle(const json::value& event) {
    const auto type = text_at(event, "/type");
    const auto& object = value_at(event, "/object");
    if (type == "ERROR")
        throw ApiError(static_cast<int>(integer_at(object, "/code").value_or(500)), text_at(object, "/message"));
    version_ = text_at(object, "/metadata/resourceVersion");
    if (type != "BOOKMARK") deliver(object, type == "DELETED");
}

void Watch::deliver(const json::value& object, bool gone) {
    const auto uid = text_at(object, "/metadata/uid");
    if (gone) {
        known_.erase(uid);
    } else if (auto& known = known_[uid]; known == object) {
        return;
    } else {
        known = object;
    }
    handlers_.on_change(object, gone);
}

}  // namespace peakproof::kube
