#include "harness/init/first_scenario.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "checks/audit/budget.hpp"
#include "harness/init/outside_servers.hpp"
#include "harness/init/pool_filling.hpp"
#include "harness/init/survey.hpp"
#include "harness/scenario/deployment.hpp"
#include "manifests/names.hpp"
#include "manifests/outside_hosts.hpp"
#include "manifests/server_url.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using audit::Workload;
using ParamDefaults = std::map<std::string, std::optional<std::string>>;

constexpr std::size_t most_loads = 3;  // Of each kind, to keep the scenario short.

// In seconds.
constexpr int ramp_begins = 5;
constexpr int burst_begins = 20;
constexpr int seconds_to_scale = 120;
constexpr int seconds_to_notice = 55;  // The ramp, and then the time that an HPA takes to see all of it.
constexpr int earliest_rollout = 45;   // Time enough at the peak to see a trend in memory, and the usual errors.
constexpr int seconds_of_fault = 10;   // One window of the SLO.
constexpr int seconds_between = 3;     // So that a fault's errors are not laid to the last pod that left.
constexpr int seconds_to_recover = 15;

// Low enough to bite even if the user's real peak is well below the guess.
constexpr double throttled_share = 0.1;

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

// The names in it are the user's, and a line break would end the comment.
std::string comment_text(std::string text) {
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

std::string in_place_of(const ThrowawayServer& server) {
    return server.replaces.empty() ? ""
                                   : comment_text(fmt::format("  # in place of {}", fmt::join(server.replaces, ", ")));
}

bool can_scale(const Workload& workload) {
    const auto& most = workload.max_replicas.value;
    return !workload.autoscalers.empty() && (!most || most != workload.min_replicas);
}

bool is_topic_name(const std::string& text) {
    return !text.empty() && !manifest::is_placeholder(text) && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
    });
}

/// The namespace that the manifests state, or else by which their settings call their own Services.
std::string home_namespace(const std::vector<yaml::Node>& objects, const audit::Model& model) {
    const auto stated = model.workloads.front().object->root.at("metadata.namespace");
    if (stated.given()) return stated.unknown() ? "" : stated.text();
    const manifest::OwnServices services(objects, "");
    for (const auto& found : manifest::outside_hosts(objects, "")) {
        const auto labels = split(found.host, '.');
        const bool has_namespace = labels.size() > 2 ? labels[2] == "svc" : found.host.ends_with(".default");
        if (has_namespace && services.find(labels[0]) != nullptr) return labels[1];
    }
    return {};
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
    Draft(const audit::Model& model, Survey found, Replacements replaced)
        : model_(model), found_(std::move(found)), replaced_(std::move(replaced)) {
        for (const auto& [workload, consumer] : found_.consumers) {
            auto& count = topics_[consumer.topic];
            count = std::max({count, workload->max_replicas.value.value_or(1), std::int64_t{1}});
        }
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
            "# Images come from your container engine or their registry. Or give {{archive: FILE}}, a program or a "
            "jar:\n"
            "# images: {{{}: {{program: PATH}}}}\n",
            scalar(busiest().containers[0].image));
    }

    void add_patches() {
        if (replaced_.patches.empty()) return;
        line("patches", "# These lead to throwaway servers, in place of those that the manifests name.");
        for (const auto& [patch, readers] : replaced_.patches) {
            line("patches", "- object: {}{}", scalar(patch.object),
                 readers.empty() ? "" : comment_text(fmt::format("  # read by {}", fmt::join(readers, ", "))));
            if (patch.remove) line("patches", "  remove: true");
            if (patch.spec) line("patches", "  spec: {}", json::serialize(yaml::to_json(patch.spec)));
            if (!patch.in_container.empty()) line("patches", "  in_container: {}", scalar(patch.in_container));
            if (!patch.env.empty()) line("patches", "  env:");
            for (const auto& [name, value] : patch.env) line("patches", "    {}: {}", scalar(name), scalar(value));
            if (patch.data) line("patches", "  data:");
            for (const auto& entry : patch.data.children)
                line("patches", "    {}: {}", scalar(entry.key), scalar(entry.text));
        }
    }

    /// `objects` have the patches applied.
    void add_loose_ends(const std::vector<yaml::Node>& objects, const std::string& name_space) {
        auto to_do = replaced_.to_do;
        for (const auto& found : manifest::outside_hosts(objects, name_space))
            to_do.push_back(
                fmt::format("{} names {}: patch it, or list the host in allow_hosts if the load may go there",
                            found.place(), found.host));
        for (const auto& store : manifest::stores_not_among(objects))
            to_do.push_back(fmt::format(
                "deploy a {} that names no real server: pods read it, and the manifests lack it", store.title()));
        for (const auto& each : to_do) sections_["deploy"] += fmt::format("{}{}\n", todo_mark, comment_text(each));
    }

    /// Before any check is written, since they allow for it.
    void plan_to_fill_pools() {
        if (!found_.entry_points.empty())
            filling_ = pool_filling(model_, found_.databases, replaced_,
                                    peak_rate(*described_by(found_.entry_points.front()).workload));
    }

    void add_http() {
        for (const auto& service : found_.entry_points) add_entry_point(service);
    }

    void add_kafka() {
        if (const auto* broker = replaced_.find(ServerKind::kafka, manifest::host_in(throwaway_brokers))) {
            add_throwaway_topics(*broker);
        } else if (!found_.consumers.empty()) {
            add_brokers();
        }
        std::set<std::string> topics;
        for (const auto& [workload, consumer] : found_.consumers) {
            restart_later(*workload);
            if (consumer.lag != nullptr) expect_scaling(*workload, burst_begins);
            if (!consumer.group.empty())
                line("checks", "- kafka_lag: {{group: {}, topic: {}, max: 30s, drains_within: 60s}}",
                     scalar(consumer.group), scalar(consumer.topic));
            if (!topics.insert(consumer.topic).second) continue;
            line("load", "{}:", scalar("to-" + consumer.topic));
            line("load", "  kafka: {{topic: {}, bytes: 300}}{}", scalar(consumer.topic),
                 todo("give a `value` if the consumer parses its messages"));
            line("load",
                 "  # TODO your peak and burst, and above a `key` like your producers', as one hot key fills one "
                 "partition");
            line("load", "  rate: [{{hold: 20/s, until: faults_done}}]");
            line("load", "  bursts: [{{at: {}s, messages: 2000, over: 5s}}]", burst_begins);
        }
    }

    void add_redis() {
        std::map<std::string, std::int64_t> databases;  // Of each Redis that is watched.
        std::set<std::string> queues;
        for (const auto& queue : found_.task_queues | std::views::take(most_loads)) {
            restart_later(*queue.worker);
            const bool is_throwaway = replaced_.find(ServerKind::redis, queue.host) != nullptr;
            const auto name = is_throwaway ? queue.host : "broker";
            const bool is_reachable = !queue.host.empty() && !found_.entry_points.empty();
            const bool is_new = is_reachable && databases.emplace(name, queue.database).second;
            if (!is_reachable || databases.at(name) != queue.database) {
                line("checks", "{}add a queue_backlog for {}, and load that queues its tasks", todo_mark,
                     comment_text(queue.worker->name()));
                continue;
            }
            if (is_new && !is_throwaway) add_broker_login(name, queue);
            if (queues.insert(queue.name).second) add_task_queue(name, queue);
        }
        for (const auto& server : replaced_.servers) {
            if (server.kind != ServerKind::redis) continue;
            const auto number = databases[server.name];
            line("redis", "{}: {{throwaway: {{}}{}}}{}", scalar(server.name),
                 number == 0 ? "" : fmt::format(", database: {}", number), in_place_of(server));
        }
    }

    // One at a time, so that the checks can tell which fault did what.
    void add_faults() {
        auto timing = fmt::format("at: {}s", rollout_at_);
        if (!scaled_.empty())
            timing += fmt::format(", when: {{replicas: {{{}: settled}}}}", fmt::join(scaled_, ": settled, "));
        const auto next_turn = [&](std::string_view fault) {
            return std::exchange(timing, fmt::format("after: {}, pause: {}s", fault, seconds_between));
        };
        if (!restarted_.empty())
            line("faults", "- {{rolling_deploy: {{workloads: [{}]}}, {}}}", fmt::join(restarted_, ", "),
                 next_turn("rolling_deploy"));
        if (!found_.dependencies.empty()) {
            line("faults",
                 "# Its callers may fail, but not hang. If they must degrade instead, tighten `during` below.");
            line("faults", "- {{throttle: {{service: {}, rate: {:.0f}/s}}, {}, for: {}s}}",
                 scalar(found_.dependencies.front().name), std::ceil(peak_rate(busiest()) * throttled_share),
                 next_turn("throttle"), seconds_of_fault);
        }
        if (!filling_) return;
        line("faults", "# The pools may open {} connections, {}. A slow database makes them do so.", filling_->stated,
             filling_->usable ? fmt::format("and {} are usable", *filling_->usable)
                              : std::string("more than PostgreSQL allows by default"));
        line("faults", "- {{latency: {{service: {}, add: {}ms}}, {}, for: {}s}}", scalar(filling_->service),
             filling_->delay / 1ms, next_turn("latency"), seconds_of_fault);
    }

    void add_databases() {
        for (const auto& server : replaced_.servers) {
            const auto used = std::ranges::find(found_.databases, server.name, &SurveyedDatabase::name);
            if (server.kind == ServerKind::postgres)
                add_throwaway(server, used != found_.databases.end() ? used->budget : nullptr);
        }
        for (const auto& database : found_.databases) {
            if (replaced_.find(ServerKind::postgres, database.name) == nullptr) add_real_database(database);
            const auto stays = [&](const audit::BudgetRow& row) {
                return !manifest::one_of(model_.workloads[row.workload_index].object->kind, {"Job", "CronJob"});
            };
            if (std::ranges::any_of(database.budget->rows, stays))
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
                                todo_mark, comment_text(workload->name()));
        for (const auto* section :
             {"params", "deploy", "images", "databases", "redis", "kafka", "patches", "load", "faults", "checks"}) {
            if (sections_.contains(section)) text += fmt::format("\n{}:\n{}", section, sections_.at(section));
        }
        // With no fault to wait for, the load needs a length of its own.
        if (!sections_.contains("faults")) boost::replace_all(text, "until: faults_done", "for: 150s");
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

    void expect_scaling(const Workload& workload, int load_rises) {
        const auto name = scalar(workload.name());
        if (!can_scale(workload) || !scaled_.insert(name).second) return;
        line("checks", "- scales_out: {{workload: {}, within: {}s, if_needed: true}}", name, seconds_to_scale);
        rollout_at_ = std::max(rollout_at_, load_rises + seconds_to_notice);
    }

    /// The one whose annotations and probe say what to ask at an entry point.
    static const HttpService& described_by(const HttpService& service) {
        return service.workload->object->annotation("load-path").given() ? service : servers_of(service).front();
    }

    /// The keys that every load on an entry point has.
    static std::string request_to(const HttpService& service) {
        const auto& described = described_by(service);
        const auto path = described.workload->object->annotation("load-path");
        const auto url = fmt::format("http://{}{}{}", service.name, service.port == "80" ? "" : ":" + service.port,
                                     path.given() ? without_credentials(path.text()) : described.path);
        const auto& host = described.host_header;
        return fmt::format("url: {}{}, connection_lifetime: 10s", scalar(url),
                           host.empty() ? "" : fmt::format(", headers: {{Host: {}}}", scalar(host)));
    }

    // A load of its own, since the one whose requests are also sent straight to pods must be a GET.
    void add_task_queue(const std::string& redis, const TaskQueue& queue) {
        const auto name = scalar("tasks-for-" + queue.name);
        line("load", "{}:", name);
        line("load", "  http: {{{}}}{}", request_to(found_.entry_points.front()),
             todo("a request that queues a task, with its `method` and `body`"));
        line("load", "  rate: [{{hold: 10/s, until: faults_done}}]");
        expect_answers(name);
        line("checks", "- queue_backlog: {{backlog: {{redis: {}, redis_list: {}}}, max: 600, drains_within: 60s}}",
             scalar(redis), scalar(queue.name));
    }

    void add_broker_login(const std::string& name, const TaskQueue& queue) {
        auto url = scalar(
            fmt::format("redis://{}:{}/{}", queue.host, queue.port.empty() ? "6379" : queue.port, queue.database));
        if (queue.needs_password) url = from_environment("broker-url");
        if (!queue.secret.empty()) url = from_secret(queue.secret);
        line("redis", "{}: {{url: {}}}{}", name, url,
             todo("a login to watch with, and its host in allow_hosts if that is outside the namespace",
                  queue.host.contains('.') || (queue.needs_password && queue.secret.empty())));
    }

    void expect_answers(const std::string& load) {
        std::vector<std::string> allowances;
        const auto allow = [&](std::string_view fault, std::string_view p99) {
            allowances.push_back(
                fmt::format("{}: {{errors: 100%, p99: {}, recovers_within: {}s}}", fault, p99, seconds_to_recover));
        };
        if (!found_.dependencies.empty()) allow("throttle", "3s");
        if (filling_) allow("latency", "30s");
        line("checks", "- http_slo: {{load: {}, p99: 500ms, errors: 1%, window: 10s{}}}", load,
             allowances.empty() ? ""
                                : fmt::format(",\n      during: {{{}}}", fmt::join(allowances, ",\n               ")));
    }

    void add_entry_point(const HttpService& service) {
        const auto& workload = *described_by(service).workload;
        const auto path = workload.object->annotation("load-path");
        const auto header = workload.object->annotation("pod-header");
        const auto peak = peak_rate(workload);
        const auto name = scalar(service.name);
        line("load", "{}:", name);
        line(
            "load", "  http: {{{}{}}}{}", request_to(service),
            header.given() ? ", pod_header: " + scalar(header.text()) : "",
            todo(service.is_declared ? "a GET that does real work" : "the manifests hold no Service: give the real URL",
                 !path.given()));
        line(
            "load",
            "  rate: [{{hold: {:.0f}/s, for: {}s}}, {{ramp_to: {}/s, for: 10s}}, {{hold: {}/s, until: faults_done}}]{}",
            std::ceil(peak / 12), ramp_begins, peak, peak,
            todo("your peak", !workload.object->annotation("peak-rate").given()));
        expect_answers(name);
        for (const auto& server : servers_of(service)) {
            // Of several backends, a request reaches only one.
            if (server.is_declared && servers_of(service).size() == 1)
                line("checks", "- probes_gate_traffic: {{service: {}{}}}", scalar(server.name),
                     service.backends.empty() ? "" : ", load: " + name);
            expect_scaling(*server.workload, ramp_begins);
            restart_later(*server.workload);
            if (server.is_declared && can_restart(*server.workload) &&
                (servers_of(service).size() == 1 || server.workload->stops_abruptly()))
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

    void add_throwaway_topics(const ThrowawayServer& broker) {
        for (const auto& workload : model_.workloads) {
            for (const auto& container : workload.containers) {
                for (const auto& [name, variable] : container.env) {
                    if (manifest::Name(name).has_word({"topic"}) && !variable.is_secret() &&
                        manifest::Name(name).ends_with({"topic", "name"}) && is_topic_name(variable.value.value_or("")))
                        topics_.try_emplace(*variable.value, 1);
                }
            }
        }
        line("kafka", "throwaway:{}", in_place_of(broker));
        if (topics_.empty()) line("kafka", "  events: 1{}", todo("the topics that it uses, and their partitions"));
        for (const auto& [topic, guess] : topics_) {
            const auto stated = model_.partitions.contains(topic) ? model_.partitions.at(topic) : std::nullopt;
            line("kafka", "  {}: {}{}", scalar(topic), stated.value_or(guess), todo("its partitions", !stated));
        }
    }

    /// `budget` is null for a server that only init containers use.
    void add_throwaway(const ThrowawayServer& server, const audit::Budget* budget) {
        const auto limit = budget != nullptr ? budget->max_connections.value : std::nullopt;
        line("databases", "{}:{}", scalar(server.name), in_place_of(server));
        line("databases", "  throwaway:");
        line("databases", "    max_connections: {}{}", limit ? std::to_string(*limit) : "unknown",
             todo("production's limit", !limit));
        std::string more_databases;
        for (std::size_t index = 1; index < server.databases.size(); ++index)
            more_databases +=
                fmt::format("create database {} owner {};", ThrowawayServer::database_name(index), throwaway_user);
        if (!server.has_migration || !more_databases.empty())
            line("databases", "    init: {}{}", scalar(more_databases),
                 todo("{file: schema.sql}, unless the application makes its own tables", !server.has_migration));
        if (budget != nullptr) add_reserve(*budget);
    }

    void add_real_database(const SurveyedDatabase& database) {
        line("databases", "{}:", scalar(database.name));
        add_logins(database);
        if (database.server != nullptr) line("databases", "  server: {}", scalar(database.server->name()));
        add_reserve(*database.budget);
    }

    void add_reserve(const audit::Budget& budget) {
        if (budget.reserved.origin == audit::Origin::given) line("databases", "  reserved: {}", *budget.reserved.value);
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
    std::optional<PoolFilling> filling_;
    std::set<std::string> scaled_;
    std::vector<std::string> restarted_;
    std::map<std::string, std::int64_t> topics_;  ///< With a guess at the partitions of each.
    int rollout_at_ = earliest_rollout;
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
    // A lab cluster has no operators, and fills in no templates.
    const auto needs_operator = [](const Workload& one) {
        return one.is("Application") || one.is("Rollout") || one.is("Pooler");
    };
    const bool can_deploy = !deploy.empty() && std::ranges::none_of(model.workloads, needs_operator) &&
                            std::ranges::none_of(objects, has_template);

    const auto home = name_space.empty() ? home_namespace(objects, model) : name_space;
    const auto replaced = can_deploy ? replace_outside_servers(objects, model, home) : Replacements();

    // The rest is drafted from the objects as the run will have them.
    const auto patched = replaced.applied_to(objects);
    audit::Options options{.name_space = name_space};
    for (const auto& server : replaced.servers) {
        if (server.kind == ServerKind::postgres) options.databases[server.name].host = server.name;
    }
    const audit::Model rehearsed(patched, options);
    const auto budgets = audit::work_out_budgets(rehearsed);
    Draft draft(rehearsed, survey(patched, rehearsed, budgets), replaced);
    if (can_deploy) {
        draft.add_params(params);
        draft.add_deploy(deploy);
        draft.add_images();
        draft.add_loose_ends(patched, home);
        draft.add_patches();
        draft.plan_to_fill_pools();
    }
    draft.add_http();
    draft.add_kafka();
    draft.add_redis();
    draft.add_faults();
    draft.add_databases();
    return draft.text(home);
}

}  // namespace peakproof
