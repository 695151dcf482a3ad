#include "model/scenario/first_stored_form.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "model/load/kafka_load.hpp"
#include "model/scenario/stored_form.hpp"
#include "model/scenario/stored_texts.hpp"

namespace peakproof {
namespace {

using yaml::Node;

/// Each keeps the rules between settings: no `commit_every` is as long as a `timeout`.
std::optional<std::string> stand_in_figure(const std::string& key) {
    static const std::map<std::string, std::vector<std::string>> keys_by_value{
        {"1/s", {"hold", "ramp_to", "rate"}},
        {"1",
         {"users", "messages", "steps", "scale", "weight", "attempts", "connections", "streams", "bytes", "count",
          "times", "burst"}},
        {"1s",
         {"for", "at", "over", "think", "backoff", "max_backoff", "connection_lifetime", "dns_refresh", "within",
          "every", "add", "wait_at_most"}},
        {"1ms", {"commit_every"}},
        {"10m", {"timeout"}},
        {"100%", {"share"}},
        {"500", {"status"}},
        {"true", {"http2", "jitter", "retry_after", "io_uring"}},
        {"false", {"idempotent", "insecure"}},
        {"0,1\n1,1", {"replay"}}};
    for (const auto& [value, keys] : keys_by_value) {
        if (std::ranges::contains(keys, key)) return value;
    }
    return std::nullopt;
}

class Mender {
public:
    explicit Mender(const StoredScenario& stored) : source(yaml::from_json(stored.source, {})), params_(stored.params) {
        const auto resolved = yaml::from_json(stored.resolved, {});
        visit(source, resolved);
        restore_message_ids(resolved);
    }

    Node source;
    std::vector<std::string> lost;

private:
    void visit(Node& written, const Node& resolved) {
        if (written.kind == Node::Kind::scalar && resolved.kind == Node::Kind::scalar)
            return mend(written, resolved.text);
        const bool is_map = written.kind == Node::Kind::map;
        for (auto&& [child, filled] : std::views::zip(written.children, resolved.children)) {
            if (is_map) keys_.push_back(child.key);
            visit(child, filled);
            if (is_map) keys_.pop_back();
        }
    }

    void mend(Node& written, const std::string& resolved) {
        const auto param = [&](const std::string& name) {
            return params_.contains(name) ? std::optional(params_.at(name)) : std::nullopt;
        };
        // A password that is part of a param's value was cut out of the param, and not out of its uses.
        const auto text = readable(resolved);
        if (expand_text(written.text, param, true) != text) written.text = escape_placeholders(text);
    }

    std::string readable(const std::string& text) {
        const bool in_load = keys_.front() == "load";
        if (!in_load && keys_.front() != "faults") return text;
        const auto kind = text_kind_at(keys_);
        const bool is_map_entry =
            keys_.size() > 1 && std::ranges::contains(std::array{"headers", "properties"}, keys_.rbegin()[1]);
        const auto figure = is_map_entry ? std::nullopt : stand_in_figure(keys_.back());
        if (figure && text.contains(redacted) && (kind != TextKind::recording || text == redacted)) {
            lost.push_back(fmt::to_string(fmt::join(keys_, ".")));
            return *figure;
        }
        // Templates may name columns of data that is gone, so all that a load sends is withheld as it is now.
        const bool is_sent = kind != TextKind::undeclared || is_map_entry || keys_.back() == "body";
        return in_load && is_sent && kind != TextKind::recording ? texts_.stored(kind, "", text) : text;
    }

    // The run would not have begun without an id in each such load.
    void restore_message_ids(const Node& resolved) {
        for (const auto& check : resolved["checks"].children) {
            Node* settings = &source;
            for (const auto& key : std::vector<std::string>{"load", check["nothing_lost"]["load"].text, "kafka"})
                settings = settings != nullptr ? settings->find(key) : nullptr;
            if (settings == nullptr) continue;
            std::erase_if(settings->children, [](const Node& child) { return child.key == "key"; });
            settings->children.push_back(
                {.kind = Node::Kind::scalar, .key = "key", .text = fmt::format("{{{{{}}}}}", message_id_name)});
        }
    }

    const Params& params_;
    Secrets unused_;
    TextStore texts_{unused_};
    std::vector<std::string> keys_;
};

}  // namespace

json::value mended_source(const StoredScenario& stored) {
    return as_written(Mender(stored).source);
}

std::vector<std::string> lost_figures(const StoredScenario& stored) {
    return stored.form == 1 && stored.source.is_object() ? Mender(stored).lost : std::vector<std::string>();
}

}  // namespace peakproof
