#include "harness/kube/watch.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "support/waiting.hpp"

namespace peakproof::kube {
namespace {

constexpr Duration retry_pause = 250ms;
/// A quiet stream and a dead one look alike, and a proxy answers TCP's keep-alives for both. So the server is asked to
/// end each stream this soon, and an end that does not come gives a dead one away.
constexpr Duration stream_length = 5s;
constexpr Duration trial_stream_length = 1s;
constexpr Duration longest_answer = 5s;
/// As much as the verdict lets a clock be out.
constexpr Duration tolerated_delay = 1s;
/// Events are kept for an hour by default, and some clusters shorten that.
constexpr Duration records_stay = 5min;
/// Events get no bookmarks, and a stream from an old version has etcd search the whole cluster's changes since.
constexpr Duration oldest_records_version = 1min;

// The versions of one resource are etcd's revisions, and so are in order.
std::uint64_t revision_of(const json::value& object) {
    const auto version = text_at(object, "/metadata/resourceVersion");
    std::uint64_t revision = 0;
    std::from_chars(version.data(), version.data() + version.size(), revision);
    return revision;
}

std::string with_query(const std::string& path, std::string_view query) {
    return fmt::format("{}{}{}", path, path.contains('?') ? '&' : '?', query);
}

}  // namespace

Watch::Watch(Client client, std::string path, Handlers handlers, Contents contents)
    : client_(std::move(client)), path_(std::move(path)), handlers_(std::move(handlers)), contents_(contents) {
    list(client_);
    thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

Watch::~Watch() {
    const bool sound = !handlers_.on_gap || (trouble().empty() && has_caught_up());
    thread_ = {};
    if (!sound && since(up_to_date_at_) > tolerated_delay)
        report_gap(trouble_.empty() ? "it was not up to date when it ended" : trouble_);
}

// The stream may have died too lately to have been noticed.
bool Watch::has_caught_up() const try {
    std::uint64_t newest = 0;
    for (const auto& object : client_.within(longest_answer).list(path_).items)
        newest = std::max(newest, revision_of(object));
    return wait_for([&] { return newest_ >= newest; }, 2 * tolerated_delay, {}, 10ms);
} catch (const std::exception&) {
    return false;
}

std::string Watch::trouble() const {
    const std::scoped_lock lock(mutex_);
    return trouble_;
}

void Watch::follow(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        try {
            if (version_.empty() ||
                (contents_ == Contents::records && since(version_since_) > oldest_records_version)) {
                list(client_.within(2 * longest_answer, stop));
            } else if (!trouble().empty()) {
                replay_until_ = revision_of(client_.within(longest_answer, stop).get(with_query(path_, "limit=1")));
            }
            stream(stop);
        } catch (const std::exception& error) {
            if (stop.stop_requested()) break;
            const auto* refusal = dynamic_cast<const ApiError*>(&error);
            if (refusal != nullptr && refusal->status == 410) version_.clear();
            note_trouble(error.what());
            sleep_for(retry_pause, stop);
        }
    }
}

void Watch::list(const Client& client) {
    const auto listing = client.list(path_);
    auto vanished = known_;
    bool changed = false;
    for (const auto& object : listing.items) {
        vanished.erase(text_at(object, "/metadata/uid"));
        changed = deliver(object, false) || changed;
        newest_ = std::max(newest_.load(), revision_of(object));
    }
    for (const auto& [uid, object] : vanished) changed = deliver(object, true) || changed;
    version_ = listing.resource_version;
    version_since_ = Clock::now();

    // An object that has kept its version was not touched, not even changed and changed back.
    const bool is_first = up_to_date_at_ == Clock::time_point();
    const auto unwatched = since(up_to_date_at_);
    const bool missed = contents_ == Contents::states
                            ? changed || unwatched > tolerated_delay
                            : (changed && unwatched > tolerated_delay) || unwatched > records_stay;
    if (missed && !is_first) report_gap(trouble_.empty() ? "the API server was slow to list them" : trouble_);
    note_up_to_date();
}

void Watch::stream(const std::stop_token& stop) {
    std::string pending;
    const auto on_data = [&](std::string_view data) {
        pending += data;
        for (auto end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
            handle(std::string_view(pending).substr(0, end));
            pending.erase(0, end + 1);
        }
    };
    const auto length = trouble().empty() ? stream_length : trial_stream_length;
    const auto query =
        fmt::format("watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", length / 1s, version_);
    const auto began = Clock::now();
    require_ok(
        client_.send(
            {.url = with_query(path_, query), .timeout = length + longest_answer, .stop = stop, .on_data = on_data}),
        "watch " + path_);
    // One that is shutting down, or overloaded, may not have sent all that it had.
    if (since(began) < length / 2) throw http::TransportError("the API server ended the watch early");
    note_up_to_date();
}

void Watch::handle(std::string_view line) {
    // A line that cannot be taken in would come again on resuming, so it leads to a new listing.
    version_.clear();
    const auto event = json::parse(line, {}, {.max_depth = 200});
    const auto type = text_at(event, "/type");
    const auto& object = value_at(event, "/object");
    if (type == "ERROR")
        throw ApiError(static_cast<int>(integer_at(object, "/code").value_or(500)), text_at(object, "/message"));
    const bool changed = type != "BOOKMARK" && deliver(object, type == "DELETED");
    version_ = text_at(object, "/metadata/resourceVersion");
    version_since_ = Clock::now();
    const auto revision = revision_of(object);
    if (revision > replay_until_) {
        note_up_to_date();
    } else if (changed && since(up_to_date_at_) > tolerated_delay) {
        // Nothing is lost, but a change counts from when it is delivered.
        report_gap("changes were seen late: " + last_trouble_);
    }
    newest_ = std::max(newest_.load(), revision);
}

// Returns whether it was news. A listing's items lack the `kind` that a stream's have, so only versions are compared.
bool Watch::deliver(const json::value& object, bool gone) {
    const auto uid = text_at(object, "/metadata/uid");
    if (gone) {
        known_.erase(uid);
    } else if (auto& known = known_[uid]; revision_of(known) == revision_of(object)) {
        return false;
    } else {
        known = object;
    }
    if (handlers_.wanted && !handlers_.wanted(object, gone)) return false;
    handlers_.on_change(object, gone);
    return true;
}

void Watch::note_trouble(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (trouble_.empty()) last_trouble_ = trouble_ = reason;
}

void Watch::note_up_to_date() {
    up_to_date_at_ = Clock::now();
    const std::scoped_lock lock(mutex_);
    trouble_.clear();
}

void Watch::report_gap(const std::string& reason) {
    if (handlers_.on_gap) handlers_.on_gap(since(up_to_date_at_), reason);
    up_to_date_at_ = Clock::now();
}

}  // namespace peakproof::kube
