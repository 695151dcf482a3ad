#include "harness/init/http_loads.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <fmt/ranges.h>

#include "manifests/names.hpp"
#include "manifests/server_url.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

constexpr auto load_section = Draft::Section::load;
constexpr auto checks_section = Draft::Section::checks;

constexpr double guessed_peak = 100;
constexpr double share_before_peak = 1.0 / 12;  // A month-end's step, and enough to open connections.
constexpr int samples_a_second = 2;             // The load exists only to lend its request to the samples of new pods.

bool has_load_path(const HttpService& service) {
    return service.workload->object->annotation("load-path").given();
}

double stated_peak(const HttpService& entry_point) {
    const auto stated = described_by(entry_point).workload->object->annotation("peak-rate");
    try {
        const double peak = stated.given() ? parse_rate(stated.text()).per_second : guessed_peak;
        if (peak <= 0) throw BadInput("must be above zero");
        return peak;
    } catch (const BadInput& error) {
        stated.refuse(error.what());
    }
}

bool is_safe_request(const json::object& request) {
    return manifest::one_of(text_at(request, "/method"), {"", "GET", "HEAD", "OPTIONS"});
}

// Each arrival of a HAR file's load is a whole journey.
double requests_an_arrival(const traffic::Draft& traffic) {
    const auto* mix = traffic.http.if_contains("mix");
    if (mix == nullptr || mix->as_array().empty()) return 1;
    return std::max(1.0,
                    static_cast<double>(requests_in(traffic).size()) / static_cast<double>(mix->as_array().size()));
}

Rise first_rise_of(const Draft& draft) {
    const auto& traffic = draft.options.traffic;
    if (!traffic || traffic->rate.empty()) return usual_ramp;
    Duration length{};
    for (const auto& stage : traffic->rate) length += parse_duration(text_at(stage, "/for"));
    return {0, std::llround(to_seconds(length)) + usual_ramp.ends - usual_ramp.begins};
}

std::string ramp_to(double peak, const FaultPlan& plan) {
    return fmt::format("[{{hold: {:g}/s, for: {}s}}, {{ramp_to: {}/s, for: {}s}}, {{hold: {}/s, {}}}]",
                       std::min(peak, std::ceil(peak * share_before_peak)), usual_ramp.begins, peak,
                       usual_ramp.ends - usual_ramp.begins, peak, plan.end_of_load());
}

std::string origin_of(const Draft& draft, const HttpService& service) {
    const auto host = host_of_service(draft.name_of(service));
    const bool is_usual = service.port == (service.has_tls ? "443" : "80");
    return fmt::format("{}://{}{}", service.has_tls ? "https" : "http",
                       manifest::host_in(host) == host ? host : "service", is_usual ? "" : ":" + service.port);
}

// What a URL cannot hold is encoded. What is encoded already, or is a template, stays so.
std::string as_target(const std::string& path) {
    auto target = without_credentials(path);
    if (!target.contains("{{")) {
        const bool is_encoded = boost::urls::make_pct_string_view(target).has_value();
        target = boost::urls::encode(target, boost::urls::pchars + "/?");
        if (is_encoded) boost::replace_all(target, "%25", "%");
    }
    return target.starts_with('/') ? target : "/" + target;
}

// A probe's own, such as localhost, would keep the load from the route.
std::string host_header_for(const HttpService& entry_point) {
    const auto& probed = described_by(entry_point).host_header;
    const auto is_one_host = [](const std::string& host) { return !host.empty() && manifest::host_in(host) == host; };
    const auto routed = std::ranges::find_if(entry_point.route_hosts, is_one_host);
    if (manifest::host_in(probed).empty()) return {};
    return is_routed_under(entry_point, probed) || routed == entry_point.route_hosts.end() ? probed : *routed;
}

// The kubelet takes a redirect for a success, so a page that is probed may well give one.
bool may_redirect(const HttpService& service) {
    return service.is_probed && !has_load_path(service) &&
           !manifest::Name(service.path)
                .contains({"health", "read", "live", "ping", "status", "heartbeat", "version", "metrics"}) &&
           !manifest::Name(service.path).has_word({"up", "ok"});
}

std::string_view expected_answers(const HttpService& service) {
    if (service.may_refuse) return ", expect: {status: [200, 204, 301, 302, 303, 307, 308, 401, 403, 404]}";
    return may_redirect(service) ? ", expect: {status: [200, 204, 301, 302, 303, 307, 308]}" : "";
}

std::string advice_on_missing_service(const HttpService& service) {
    if (service.queue.empty()) return "the manifests hold no Service: give the real URL";
    return fmt::format("{} serves no HTTP, and scales on {}: deploy what queues its work, and give that URL",
                       service.workload->name(), service.queue);
}

class EntryPointWriter {
public:
    EntryPointWriter(Draft& draft, const FaultPlan& plan, const HttpService& service)
        : draft_(draft),
          plan_(plan),
          service_(service),
          described_(described_by(service)),
          name_(host_of_service(draft.name_of(service))) {
        std::ranges::replace(name_, '.', '-');
        const auto header = described_.workload->object->annotation("pod-header");
        if (header.given()) pod_header_ = ", pod_header: " + literal_scalar(header.text());
    }

    void write_one_request() {
        auto& text = draft_.text;
        const auto peak = stated_peak(service_);
        text.line(load_section, "{}:", literal_scalar(name_));
        if (!service_.passed_over.empty())
            text.line(load_section, "{}",
                      todo(fmt::format("move this to the front door, {}, where no probe shows a path",
                                       service_.passed_over)));
        const auto advice = !service_.is_declared                   ? advice_on_missing_service(service_)
                            : !expected_answers(described_).empty() ? "a GET that does real work, and then no `expect`"
                                                                    : "a GET that does real work";
        text.line(load_section, "  http: {{{}{}}}{}", request_keys(draft_, service_), pod_header_,
                  todo(advice, !has_load_path(described_)));
        text.line(load_section, "  rate: {}{}", ramp_to(peak, plan_), todo("your peak", !has_peak()));
        write_checks(name_);
    }

    void write_traffic(const traffic::Draft& traffic) {
        auto& text = draft_.text;
        for (const auto& note : traffic.notes) text.comment(load_section, note);
        if (!traffic.variables.empty())
            text.to_do(load_section, fmt::format("set in the environment: {}", fmt::join(traffic.variables, ", ")));
        text.line(load_section, "{}:", literal_scalar(name_));
        write_mix(traffic);
        write_traffic_rate(traffic);
        // A mix cannot be sent straight to pods.
        const bool needs_samples = pod_header_.empty() && judges_probes();
        if (needs_samples) {
            text.line(load_section, "{}:  # Its request is also sent straight to each new pod.",
                      literal_scalar(name_ + "-sample"));
            text.line(load_section, "  http: {{{}}}", request_keys(draft_, service_, plain_get_in(traffic)));
            text.line(load_section, "  rate: [{{hold: {}/s, {}}}]", samples_a_second, plan_.end_of_load());
        }
        write_checks(needs_samples ? name_ + "-sample" : name_);
    }

private:
    bool has_peak() const { return described_.workload->object->annotation("peak-rate").given(); }

    // Of several backends, a request reaches only one. With no rollout there is no new pod.
    bool judges_probes() const {
        // A template cannot be sent straight to pods.
        if (pod_header_.empty() && described_.workload->object->annotation("load-path").text().contains("{{"))
            return false;
        const auto servers = servers_of(service_);
        return servers.size() == 1 && servers.front().is_declared && FaultPlan::can_restart(*servers.front().workload);
    }

    /// The path of the heaviest GET that needs no login, placeholder or earlier step. Empty if there is none.
    static std::string plain_get_in(const traffic::Draft& traffic) {
        const json::object* best = nullptr;
        const auto weight = [](const json::object& request) {
            return request.contains("weight") ? request.at("weight").to_number<double>() : 1;
        };
        for (const auto* request : requests_in(traffic)) {
            const auto path = text_at(*request, "/path");
            if (!traffic.variables.empty() || !manifest::one_of(text_at(*request, "/method"), {"", "GET"})) continue;
            if (path.empty() || path.find_first_of("{$") != std::string::npos || request->contains("expect")) continue;
            if (best == nullptr || weight(*request) > weight(*best)) best = request;
        }
        return best != nullptr ? text_at(*best, "/path") : "";
    }

    // The file's texts are escaped for a scenario already.
    void write_mix(const traffic::Draft& traffic) {
        auto& text = draft_.text;
        auto keys = traffic.http;
        const auto host = is_routed_under(service_, traffic.host) ? traffic.host : host_header_for(service_);
        if (!host.empty()) {
            auto& headers = keys["headers"];
            (headers.is_object() ? headers.as_object() : headers.emplace_object()).emplace("Host", host);
        }
        text.line(load_section, "  http:");
        text.line(load_section, "    url: {}{}", literal_scalar(origin_of(draft_, service_) + "/"),
                  todo(advice_on_missing_service(service_), !service_.is_declared));
        text.line(load_section, "    connection_lifetime: 10s");
        if (service_.has_tls) text.line(load_section, "    tls: {{insecure: true}}");
        if (!pod_header_.empty()) text.line(load_section, "    {}", pod_header_.substr(2));
        for (const auto& [key, value] : keys) {
            if (key != "mix") text.line(load_section, "    {}: {}", std::string_view(key), json::serialize(value));
        }
        if (!keys.contains("mix")) return;
        text.line(load_section, "    mix:");
        for (auto entry : keys.at("mix").as_array()) {
            const auto* steps = entry.as_object().if_contains("steps");
            if (steps == nullptr) {
                text.line(load_section, "      - {}", json::serialize(entry));
                continue;
            }
            text.line(load_section, "      - steps:");
            for (const auto& step : steps->as_array()) text.line(load_section, "          - {}", json::serialize(step));
            for (const auto& [key, value] : entry.as_object()) {
                if (key != "steps")
                    text.line(load_section, "        {}: {}", std::string_view(key), json::serialize(value));
            }
        }
    }

    void write_traffic_rate(const traffic::Draft& traffic) {
        auto& text = draft_.text;
        if (traffic.rate.empty()) {
            const double steps = requests_an_arrival(traffic);
            return text.line(load_section, "  rate: {}{}", ramp_to(std::ceil(first_peak(draft_) / steps), plan_),
                             todo(steps > 1 ? "your peak, in journeys" : "your peak", !has_peak()));
        }
        text.line(load_section, "  rate:");
        for (const auto& stage : traffic.rate) text.line(load_section, "    - {}", json::serialize(stage));
        text.line(load_section, "    - {{ramp_to: {:.6g}/s, for: {}s}}  # The faults come at the peak.", traffic.peak,
                  usual_ramp.ends - usual_ramp.begins);
        text.line(load_section, "    - {{hold: {:.6g}/s, {}}}", traffic.peak, plan_.end_of_load());
    }

    void write_checks(const std::string& sampled_load) {
        const auto load = literal_scalar(name_);
        plan_.write_slo(load);
        const auto servers = servers_of(service_);
        if (judges_probes()) {
            const bool is_plain = service_.backends.empty() && sampled_load == draft_.name_of(service_) &&
                                  draft_.found.task_queues.empty();
            draft_.text.line(checks_section, "- probes_gate_traffic: {{service: {}{}}}",
                             draft_.scalar_name(servers.front()),
                             is_plain ? "" : ", load: " + literal_scalar(sampled_load));
        }
        const bool asks_as_probe =
            sampled_load == name_ && described_.is_probed && !has_load_path(described_) && !draft_.options.traffic;
        if (asks_as_probe && judges_probes() && described_.workload->stops_abruptly())
            draft_.text.comment(
                checks_section,
                "A probe's path may answer 503 on purpose while its pod stops. If this one does, load another.");
        for (const auto& server : servers) {
            if (server.is_declared && FaultPlan::can_restart(*server.workload) &&
                (servers.size() == 1 || server.workload->stops_abruptly()))
                draft_.text.line(checks_section, "- drains_cleanly: {{service: {}, load: {}}}",
                                 draft_.scalar_name(server), load);
        }
    }

    Draft& draft_;
    const FaultPlan& plan_;
    const HttpService& service_;
    const HttpService& described_;
    std::string name_;
    std::string pod_header_;  ///< Its key, after a comma.
};

}  // namespace

std::vector<const json::object*> requests_in(const traffic::Draft& traffic) {
    std::vector<const json::object*> requests;
    const auto* mix = traffic.http.if_contains("mix");
    if (mix == nullptr) return requests;
    for (const auto& entry : mix->as_array()) {
        const auto* steps = entry.as_object().if_contains("steps");
        if (steps == nullptr) requests.push_back(&entry.as_object());
        for (std::size_t index = 0; steps != nullptr && index < steps->as_array().size(); ++index)
            requests.push_back(&steps->at(index).as_object());
    }
    return requests;
}

double first_peak(const Draft& draft) {
    const auto& traffic = draft.options.traffic;
    if (traffic && !traffic->rate.empty()) return traffic->peak;
    return stated_peak(draft.found.entry_points.front()) * (traffic ? draft.options.multiple : 1);
}

void plan_http_faults(const Draft& draft, FaultPlan& plan) {
    const auto& entry_points = draft.found.entry_points;
    for (const auto& entry_point : entry_points) {
        const auto rise = &entry_point == &entry_points.front() ? first_rise_of(draft) : usual_ramp;
        for (const auto& server : servers_of(entry_point)) {
            plan.expect_scaling(*server.workload, rise);
            plan.restart(*server.workload, rise);
        }
    }
    const auto dependency = std::ranges::find_if(draft.found.dependencies, [](const HttpService& one) {
        return one.service == nullptr || can_take_gateway(*one.service);
    });
    // A probe's path seldom calls anything.
    if (dependency != draft.found.dependencies.end())
        plan.throttle(*dependency, first_peak(draft),
                      draft.options.traffic || has_load_path(described_by(entry_points.front())));
}

void write_http_loads(Draft& draft, const FaultPlan& plan) {
    const auto& entry_points = draft.found.entry_points;
    for (const auto& entry_point : entry_points) {
        EntryPointWriter writer(draft, plan, entry_point);
        if (draft.options.traffic && &entry_point == &entry_points.front()) {
            writer.write_traffic(*draft.options.traffic);
        } else {
            writer.write_one_request();
        }
    }
}

std::string request_keys(const Draft& draft, const HttpService& entry_point, const std::string& path,
                         std::map<std::string, std::string> headers) {
    const auto& described = described_by(entry_point);
    const auto own =
        has_load_path(described) ? described.workload->object->annotation("load-path").text() : described.path;
    if (const auto host = host_header_for(entry_point); !host.empty()) headers["Host"] = host;
    std::vector<std::string> pairs;
    pairs.reserve(headers.size());
    for (const auto& [name, value] : headers) pairs.push_back(name + ": " + literal_scalar(value));
    // The kubelet does not verify a certificate either.
    return fmt::format("url: {}, connection_lifetime: 10s{}{}{}",
                       literal_scalar(origin_of(draft, entry_point) + as_target(path.empty() ? own : path)),
                       pairs.empty() ? "" : fmt::format(", headers: {{{}}}", fmt::join(pairs, ", ")),
                       entry_point.has_tls ? ", tls: {insecure: true}" : "",
                       path.empty() ? expected_answers(described) : "");
}

bool traffic_writes(const DraftOptions& options) {
    return options.traffic && !std::ranges::all_of(requests_in(*options.traffic),
                                                   [](const json::object* one) { return is_safe_request(*one); });
}

}  // namespace peakproof
