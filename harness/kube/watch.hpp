#pragma once

#include <functional>
#include <map>
#include <thread>

#include "harness/kube/client.hpp"

namespace peakproof::kube {

/// Follows a collection through disconnects and expired versions. The first listing is delivered before the
/// constructor returns, and the rest from a thread of its own.
class Watch {
public:
    struct Handlers {
        std::function<void(const json::value& object, bool gone)> on_change;
        /// Changes during this long a time were missed, or seen late.
        std::function<void(Duration length, const std::string& reason)> on_gap;
    };

    Watch(Client client, std::string path, Handlers handlers);

private:
    void list();
    void follow(const std::stop_token& stop);
    void stream(const std::stop_token& stop);
    void handle(const json::value& event);
    void deliver(const json::value& object, bool gone);

    Client client_;
    std::string path_;
    Handlers handlers_;
    std::string version_;                       ///< Empty when a new listing is needed.
    std::map<std::string, json::value> known_;  ///< By uid, to notice what vanished unseen.
    std::jthread thread_;
};

}  // namespace peakproof::kube
