#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "harness/kube/client.hpp"

namespace peakproof::kube {

/// Follows a collection through disconnects and expired versions. The first listing is delivered before the
/// constructor returns, and the rest from a thread of its own.
class Watch {
public:
    struct Handlers {
        std::function<void(const json::value& object, bool gone)> on_change;
        /// Changes during this long a time, up to now, may have been missed, or were delivered too late to be timed.
        std::function<void(Duration length, const std::string& reason)> on_gap;
        /// If set, the changes that it refuses are dropped, and make no gap.
        std::function<bool(const json::value& object, bool gone)> wanted;
    };

    /// What a fresh listing proves about the time that was not watched.
    enum class Contents {
        states,   ///< Such as pods, which may have passed through other states, or have come and gone.
        records,  ///< Events, which stay, so that a listing shows each one that was missed.
    };

    Watch(Client client, std::string path, Handlers handlers, Contents contents = Contents::states);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    /// Reports a last gap unless the watch was up to date.
    ~Watch();

    /// Why it is not following the collection at the moment; empty while it is. Any thread may call.
    std::string trouble() const;

private:
    void follow(const std::stop_token& stop);
    void list(const Client& client);
    void stream(const std::stop_token& stop);
    void handle(std::string_view line);
    bool deliver(const json::value& object, bool gone);
    bool has_caught_up() const;
    void note_trouble(const std::string& reason);
    void note_up_to_date();
    void report_gap(const std::string& reason);

    Client client_;
    std::string path_;
    Handlers handlers_;
    Contents contents_;
    std::string version_;                       ///< Empty when a new listing is needed.
    std::map<std::string, json::value> known_;  ///< By uid, to notice what vanished unseen.
    Clock::time_point version_since_;
    Clock::time_point up_to_date_at_;        ///< Every change before this has been delivered.
    std::uint64_t replay_until_ = 0;         ///< Changes up to this version were made while the watch was down.
    std::atomic<std::uint64_t> newest_ = 0;  ///< The version that has been delivered.
    std::string last_trouble_;
    mutable std::mutex mutex_;
    std::string trouble_;
    std::jthread thread_;
};

}  // namespace peakproof::kube
