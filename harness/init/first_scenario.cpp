#include "harness/init/first_scenario.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "checks/audit/budget.hpp"
#include "harness/init/outside_servers.hpp"
#include "harness/scenario/deployment.hpp"
#include "manifests/names.hpp"

namespace peakproof {
namespace {

using audit::Workload;
using ParamDefaults = std::map<std::string, std::optional<std::string>>;

constexpr std::size_t most_loads = 3;  // Of each kind, to keep the scenario short.

constexpr auto& scalar = literal_scalar;

std::string from_environment(std::string name) {
    for (char& letter : name) {
        const auto byte = static_cast<unsigned char>(letter);
        letter = std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
    }
    return fmt::format("\"${{env:{}}}\"", name);
}

std::string from_secret(const std::string& name_and_key) {
    return json::serialize(json::string("${secret:" + name_and_key + "}"));
}

std::string todo(std::string_view advice, bool is_needed = true) {
    return is_needed ? fmt::format("  {}{}", todo_mark, advice) : "";
}

double peak_rate(const Workload& workload) {
    const auto stated = workload.object->annotation("peak-rate");
    try {
        return stated.given() ? parse_rate(stated.text()).per_second : 100;
    } catch (const BadInput& error) {
        stated.refuse(error.what());
    }
}

bool has_template(const yaml::Node& node) {
    return (node.key == "image" && node.text.contains("{{")) || std::ranges::any_of(node.children, has_template);
}

bool can_restart(const Workload& workload) {
    return is_workload(workload.object->kind) || workload.is("Application");
}

/// What does the work of the requests that enter at a Service.
std::span<const HttpService> servers_of(const HttpService& entry_point) {
    return entry_point.backends.empty() ? std::span(&entry_point, 1) : std::span(entry_point.backends);
}

class Draft {
public:
    Draft(const audit::Model& model, Survey found) : model_(model), found_(std::move(found)) {
        found_.entry_points.resize(std::min(found_.entry_points.size(), most_loads));
        found_.consumers.resize(std::min(found_.consumers.size(), most_loads));
    }

    void add_params(const ParamDefaults& params) {
        for (const auto& [name, value] : params) {
            const bool is_known = value && !looks_secret(name) && !manifest::holds_password(*value);
            line("params", "{}: {}{}", scalar(name), is_known ? scalar(*value) : from_environment(name),
                 todo("the manifests use this: give a value, or set the variable", !is_known));
        }
    }

    void add_deploy(const std::vector<Deployable>& deploy) {
        for (const auto& source : deploy) line("deploy", "- {}", as_yaml(source));
    }

    void add_images() {
        std::set<std::string> packed;
        for (const auto& workload : model_.workloads) {
            const auto program = workload.object->annotation("program");
            if (program.given() && !workload.containers.empty() && packed.insert(workload.containers[0].image).second)
                line("images", "{}: {{program: {}}}", scalar(workload.containers[0].image), scalar(program.text()));
        }
        if (!packed.empty() || busiest().containers.empty()) return;
        sections_["deploy"] += fmt::format(
            "# Images come from your container engine or their registry. Or pack one from a program or a jar:\n"
            "# images: {{{}: {{program: PATH}}}}\n",
            scalar(busiest().containers[0].image));
    }

    void replace_servers() {
        replaced_ = replace_outside_servers(model_, found_);
        for (const auto& [workload, variable, host] : addresses_left_outside(model_, replaced_))
            sections_["deploy"] += fmt::format("{}{} still leads {} to {}: patch it, unless the load may go there\n",
                                               todo_mark, scalar(variable), scalar(workload), host);
        if (replaced_.variables.empty()) return;
        line("patches", "# These lead to throwaway servers, in place of those that the manifests name.");
        for (const auto& [object, variables] : replaced_.variables) {
            line("patches", "- object: {}", scalar(object));
            line("patches", "  env:");
            for (const auto& [name, value] : variables) line("patches", "    {}: {}", scalar(name), scalar(value));
        }
    }

    void add_http() {
        for (const auto& service : found_.entry_points) add_entry_point(service);
        if (found_.dependencies.empty()) return;
        line("faults",
             "- {{throttle: {{service: {}, rate: {:.0f}/s}}, at: 25s, for: 15s}}  # its callers must degrade, not fail",
             scalar(found_.dependencies.front().name), std::ceil(peak_rate(busiest()) / 4));
    }

    void add_kafka() {
        if (found_.consumers.empty()) return;
        if (replaced_.kafka) {
            add_throwaway_topics();
        } else {
            add_brokers();
        }
        std::set<std::string> topics;
        for (const auto& [workload, consumer] : found_.consumers) {
            restart_later(*workload);
            if (consumer.lag != nullptr) expect_scaling(*workload);
            if (!consumer.group.empty())
                line("checks", "- kafka_lag: {{group: {}, topic: {}, max: 30s, drains_within: 60s}}",
                     scalar(consumer.group), scalar(consumer.topic));
            if (!topics.insert(consumer.topic).second) continue;
            line("load", "{}:", scalar("to-" + consumer.topic));
            line("load", "  kafka: {{topic: {}, bytes: 300}}{}", scalar(consumer.topic),
                 todo("give a `value` if the consumer parses its messages"));
            line("load", "  rate: [{{hold: 20/s, until: faults_done}}]");
            line("load", "  bursts: [{{at: 20s, messages: 2000, over: 5s}}]");
        }
    }

    void add_rollout() {
        if (restarted_.empty()) return;
        const auto* first = found_.entry_points.empty() ? nullptr : &busiest();
        const bool scales = first != nullptr && !first->autoscalers.empty();
        line("faults", "- {{rolling_deploy: {{workloads: [{}]}}, {}}}", fmt::join(restarted_, ", "),
             scales ? fmt::format("when: {{replicas: {{{}: max}}}}", scalar(first->name())) : "at: 45s");
    }

    void add_databases() {
        for (const auto& database : found_.databases) {
            line("databases", "{}:", scalar(database.name));
            if (replaced_.databases.contains(database.name)) {
                add_throwaway(*database.budget);
            } else {
                add_logins(database);
            }
            if (database.server != nullptr) line("databases", "  server: {}", scalar(database.server->name()));
            if (const auto& reserved = database.budget->reserved; reserved.origin == audit::Origin::given)
                line("databases", "  reserved: {}", *reserved.value);
            line("checks", "- db_connections: {{database: {}, headroom: 5%}}", scalar(database.name));
        }
    }

    std::string text(const std::string& name_space) const {
        auto text = fmt::format(
            "# A first rehearsal, drafted from the manifests. Rates and limits are starting points.\n"
            "name: {}\n",
            scalar(busiest().name() + "-peak"));
        if (!name_space.empty()) text += fmt::format("namespace: {}\n", scalar(name_space));
        if (!sections_.contains("deploy"))
            text += "# With no `deploy`, a run attaches to what is there: pass --context.\n";
        if (const auto* workload = hides_a_database())
            text += fmt::format("{}add `databases` if {} uses one: the manifests do not show all its variables\n",
                                todo_mark, scalar(workload->name()));
        for (const auto* section :
             {"params", "deploy", "images", "databases", "kafka", "patches", "load", "faults", "checks"}) {
            if (sections_.contains(section)) text += fmt::format("\n{}:\n{}", section, sections_.at(section));
        }
        // With no fault to wait for, the load needs a length of its own.
        if (!sections_.contains("faults")) boost::replace_all(text, "until: faults_done", "for: 2m");
        return text;
    }

private:
    template <class... Arguments>
    void line(const std::string& section, fmt::format_string<Arguments...> form, Arguments&&... arguments) {
        sections_[section] += "  " + fmt::format(form, std::forward<Arguments>(arguments)...) + "\n";
    }

    const Workload& busiest() const {
        return found_.entry_points.empty() ? *found_.consumers.front().first
                                           : *servers_of(found_.entry_points.front()).front().workload;
    }

    const Workload* hides_a_database() const {
        if (!found_.databases.empty()) return nullptr;
        for (const auto& workload : model_.workloads) {
            for (const auto& container : workload.containers) {
                if (!container.unread_env.empty() && workload.facts.pool != 0) return &workload;
            }
        }
        return nullptr;
    }

    void restart_later(const Workload& workload) {
        if (can_restart(workload) && !std::ranges::contains(restarted_, scalar(workload.name())))
            restarted_.push_back(scalar(workload.name()));
    }

    void expect_scaling(const Workload& workload) {
        if (!workload.autoscalers.empty() && scaled_.insert(&workload).second)
            line("checks", "- scales_out: {{workload: {}, within: 2m}}", scalar(workload.name()));
    }

    void add_entry_point(const HttpService& service) {
        const auto& described =
            service.workload->object->annotation("load-path").given() ? service : servers_of(service).front();
        const auto& workload = *described.workload;
        const auto path = workload.object->annotation("load-path");
        const auto header = workload.object->annotation("pod-header");
        const auto url = fmt::format("http://{}{}{}", service.name, service.port == "80" ? "" : ":" + service.port,
                                     path.given() ? without_credentials(path.text()) : described.path);
        const auto peak = peak_rate(workload);
        const auto name = scalar(service.name);
        line("load", "{}:", name);
        line("load", "  http: {{url: {}, connection_lifetime: 10s{}}}{}", scalar(url),
             header.given() ? ", pod_header: " + scalar(header.text()) : "",
             todo(service.is_declared ? "a request that does real work"
                                      : "the manifests hold no Service: give the real URL",
                  !path.given()));
        line("load",
             "  rate: [{{hold: {:.0f}/s, for: 5s}}, {{ramp_to: {}/s, for: 10s}}, {{hold: {}/s, until: faults_done}}]{}",
             std::ceil(peak / 12), peak, peak, todo("your peak", !workload.object->annotation("peak-rate").given()));
        line("checks", "- http_slo: {{load: {}, p99: 500ms, errors: 1%, window: 10s}}", name);
        for (const auto& server : servers_of(service)) {
            // Of several backends, a request reaches only one.
            if (server.is_declared && servers_of(service).size() == 1)
                line("checks", "- probes_gate_traffic: {{service: {}{}}}", scalar(server.name),
                     service.backends.empty() ? "" : ", load: " + name);
            expect_scaling(*server.workload);
            restart_later(*server.workload);
            if (server.is_declared && server.workload->stops_abruptly() && can_restart(*server.workload))
                line("checks", "- drains_cleanly: {{service: {}, load: {}}}", scalar(server.name), name);
        }
    }

    void add_brokers() {
        const auto& brokers = found_.consumers.front().second.brokers;
        const bool is_known = !brokers.empty() && !manifest::is_placeholder(brokers) && !brokers.contains('@');
        line("kafka", "brokers: {}{}", is_known ? scalar(brokers) : from_environment("kafka-brokers"),
             todo("name them here and in allow_hosts, if they are outside the namespace",
                  !is_known || brokers.contains('.')));
    }

    void add_throwaway_topics() {
        std::map<std::string, std::int64_t> partitions;
        for (const auto& [workload, consumer] : found_.consumers) {
            auto& count = partitions[consumer.topic];
            count = std::max({count, workload->max_replicas.value.value_or(1), std::int64_t{1}});
        }
        line("kafka", "throwaway:");
        for (const auto& [topic, guess] : partitions) {
            const auto stated = model_.partitions.contains(topic) ? model_.partitions.at(topic) : std::nullopt;
            line("kafka", "  {}: {}{}", scalar(topic), stated.value_or(guess), todo("its partitions", !stated));
        }
    }

    void add_throwaway(const audit::Budget& budget) {
        const auto limit = budget.max_connections.value;
        line("databases", "  throwaway:");
        line("databases", "    max_connections: {}{}", limit.value_or(100), todo("production's limit", !limit));
        line("databases", "    init: \"\"{}", todo("{file: schema.sql}, unless the application makes its own tables"));
    }

    void add_logins(const SurveyedDatabase& database) {
        const auto annotated = [&](std::string_view key) {
            const auto text = database.server != nullptr ? database.server->object->annotation(key).text() : "";
            return text.contains(':') || text.contains('=') ? "" : text;  // A URL, where NAME/KEY belongs.
        };
        if (const auto monitor = annotated("monitor-secret"); !monitor.empty()) {
            line("databases", "  url: {}", from_secret(monitor));
        } else {
            line("databases", "  url: {}{}",
                 database.client_secret.empty() ? from_environment(database.name + "-url")
                                                : from_secret(database.client_secret),
                 todo("a postgres:// login to watch with, best a member of pg_monitor"));
        }
        if (const auto canary = annotated("canary-secret"); !canary.empty())
            line("databases", "  canary_url: {}", from_secret(canary));
    }

    const audit::Model& model_;
    Survey found_;
    Replacements replaced_;
    std::map<std::string, std::string> sections_;
    std::set<const Workload*> scaled_;
    std::vector<std::string> restarted_;
};

}  // namespace

std::string first_scenario(std::vector<yaml::Node> objects, const std::vector<Deployable>& deploy,
                           const std::string& name_space) {
    const auto params = params_in(objects);
    const auto default_of = [&](const std::string& name) {
        return params.contains(name) && !looks_secret(name) ? params.at(name) : std::nullopt;
    };
    Findings findings;
    for (auto& object : objects) expand_tree(object, default_of, findings);
    findings.throw_if_any();

    const audit::Model model(objects, {.name_space = name_space});
    if (model.workloads.empty()) throw BadInput("there is no workload to write a scenario for");
    const auto budgets = audit::work_out_budgets(model);
    // A lab cluster has no operators, and fills in no templates.
    const auto needs_operator = [](const Workload& one) {
        return one.is("Application") || one.is("Rollout") || one.is("Pooler");
    };
    const bool can_deploy = !deploy.empty() && std::ranges::none_of(model.workloads, needs_operator) &&
                            std::ranges::none_of(objects, has_template);

    Draft draft(model, survey(model, budgets));
    if (can_deploy) {
        draft.add_params(params);
        draft.add_deploy(deploy);
        draft.add_images();
        draft.replace_servers();
    }
    draft.add_http();
    draft.add_kafka();
    draft.add_rollout();
    draft.add_databases();
    const auto stated = model.workloads.front().object->root.at("metadata.namespace");
    return draft.text(name_space.empty() && !stated.unknown() ? stated.text() : name_space);
}

}  // namespace peakproof
