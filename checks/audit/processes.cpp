#include "checks/audit/processes.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/audit/settings.hpp"

namespace peakproof::audit {
namespace {

// Flags come last, and outrank variables.
const Variable* last_setting(const std::vector<Variable>& settings, Words flags, Words variables = {}) {
    for (const auto& setting : settings | std::views::reverse) {
        if (one_of(setting.name, flags) || Name(setting.name).is(variables)) return &setting;
    }
    return nullptr;
}

// For programs that read 0 as one process for each CPU of the node.
Figure forks_from(const Variable* setting, const Container& container, std::string_view program) {
    if (setting != nullptr && !one_of(setting->value.value_or(""), {"0", "max"})) return figure_from(*setting);
    return {{}, Origin::unknown, fmt::format("{} starts one for each CPU of the node", program), container.where, true};
}

const Variable* celery_pool_without_forks(const std::vector<Variable>& settings) {
    const auto* pool = last_setting(settings, {"-p", "--pool"}, {"celeryworkerpool"});
    return pool != nullptr && one_of(pool->value.value_or(""), {"solo", "threads", "gevent", "eventlet"}) ? pool
                                                                                                          : nullptr;
}

const Variable* celery_concurrency(const std::vector<Variable>& settings) {
    const auto found = std::ranges::find_last_if(settings, [](const Variable& setting) {
        return one_of(setting.name, {"-c", "--concurrency"}) ||
               Name(setting.name).ends_with({"celeryworkerconcurrency", "celerydconcurrency"});
    });
    return found.empty() ? nullptr : &found.front();
}

const Variable* in_mounted_file(const std::vector<Variable>& settings, Words names) {
    for (const auto& setting : settings | std::views::reverse) {
        if (!setting.file_name.empty() && Name(setting.name).is(names)) return &setting;
    }
    return nullptr;
}

// Flags are read in lower case, so -c may also be -C, which names Sidekiq's file.
const Variable* sidekiq_concurrency(const std::vector<Variable>& settings) {
    for (const auto& setting : settings | std::views::reverse) {
        if (one_of(setting.name, {"-c", "--concurrency"}) && !setting.value.value_or("").contains(".y"))
            return &setting;
    }
    if (const auto* variable = last_setting(settings, {}, {"sidekiqconcurrency", "sidekiqthreads"})) return variable;
    const auto* in_file = in_mounted_file(settings, {"concurrency", "productionconcurrency"});
    return in_file != nullptr && in_file->file_name.contains("sidekiq") ? in_file : nullptr;
}

// Images put words of their own around these, as in DD_UWSGI_NUM_OF_PROCESSES.
bool is_wsgi_setting(const Name& name, Words endings) {
    return name.has_word({"uwsgi", "gunicorn"}) && name.ends_with(endings) &&
           !name.has_word({"enable", "min", "cheaper", "offload"});
}

bool names_workers(const std::string& name) {
    return is_wsgi_setting(Name(name), {"processes", "workers"}) ||
           Name(name).is({"webconcurrency", "gunicornworkers", "uvicornworkers", "pumaworkers", "unicornworkers",
                          "granianworkers", "uwsgiprocesses", "uwsgiworkers"});
}

// These take no notice of a web server's settings.
bool is_one_process(const Container& container) {
    return runs(container, {"celery", "sidekiq", "rake", "managepy", "rqworker", "resque", "goodjob", "clockwork",
                            "cron", "crond"});
}

const Variable* inherited_workers(const Container& container, const std::vector<Variable>& settings, Role role) {
    const auto found = std::ranges::find_last_if(settings, names_workers, &Variable::name);
    if (found.empty()) return nullptr;
    const auto& setting = found.front();
    if (runs_web_server(container)) return &setting;
    const bool is_meant = role == Role::server || (role == Role::worker && setting.from.kind.empty());
    return is_meant && !is_one_process(container) ? &setting : nullptr;
}

const Variable* thread_setting(const Container& container, const std::vector<Variable>& settings) {
    if (is_sidekiq(container)) return sidekiq_concurrency(settings);
    if (is_celery_worker(container))
        return is_celery_in_one_process(container, settings) ? celery_concurrency(settings) : nullptr;
    if (const auto* flag = last_setting(settings, {"-t"}); flag != nullptr && runs(container, {"puma"})) return flag;
    if (const auto* servers_own =
            last_setting(settings, {"--threads", "--limit-concurrency"},
                         {"servertomcatthreadsmax", "servertomcatmaxthreads", "serverjettythreadsmax",
                          "serverundertowthreadsworker", "quarkusthreadpoolmaxthreads", "gunicornthreads",
                          "uwsgithreads", "uvicornlimitconcurrency", "pumamaxthreads", "railsmaxthreads"}))
        return servers_own;
    if (const auto* wsgi = wsgi_threads(settings)) return wsgi;
    // Whole names only: OMP_NUM_THREADS and KAFKA_CONCURRENCY cap something else.
    const auto plain = std::ranges::find_if(settings, [](const Variable& setting) {
        auto words = pieces(setting.name, "_-.");
        if (words.size() > 1 && one_of(words.front(), {"app", "http", "server", "web"})) words.erase(words.begin());
        return !Name(setting.name).is({"webconcurrency"}) && setting.file_name.empty() &&
               one_of(fmt::to_string(fmt::join(words, "")),
                      {"threads", "maxthreads", "workerthreads", "threadpoolsize", "concurrency", "maxconcurrency",
                       "concurrencylimit", "workerconcurrency", "maxconcurrentrequests", "maxinflight"});
    });
    return plain != settings.end() ? &*plain : nullptr;
}

Figure celery_processes(const Container& container, const std::vector<Variable>& settings) {
    if (const auto* pool = celery_pool_without_forks(settings)) return {1, Origin::stated, pool->name, pool->where};
    if (const auto* range = last_setting(settings, {"--autoscale"})) {
        const auto most_and_least = range->value.value_or("");
        return figure_from({range->name, most_and_least.substr(0, most_and_least.find(',')), {}, range->where});
    }
    return forks_from(celery_concurrency(settings), container, "Celery");
}

}  // namespace

bool runs_web_server(const Container& container) {
    return runs(container, {"corn", "puma", "uwsgi", "granian", "fastapi", "passenger"}) ||
           (runs(container, {"rails"}) &&
            (std::ranges::contains(container.words, "server") || std::ranges::contains(container.words, "s")));
}

bool sets_own_workers(const Container& container) {
    return std::ranges::any_of(
        container.env, [](const auto& entry) { return entry.second.from.kind.empty() && names_workers(entry.first); });
}

bool has_server_file(const Container& container, const std::vector<Variable>& settings) {
    return runs(container, {"gunicorn", "uwsgi"}) && last_setting(settings, {"-c", "--config", "--ini"}) != nullptr;
}

const Variable* wsgi_threads(const std::vector<Variable>& settings) {
    const auto found = std::ranges::find_last_if(
        settings, [](const Variable& one) { return is_wsgi_setting(Name(one.name), {"threads"}); });
    return found.empty() ? nullptr : &found.front();
}

bool is_sidekiq(const Container& container) {
    return runs(container, {"sidekiq", "sidekiqswarm"});
}

bool is_celery_worker(const Container& container) {
    return runs(container, {"celery"}) && std::ranges::contains(container.words, "worker");
}

bool is_celery_in_one_process(const Container& container, const std::vector<Variable>& settings) {
    return is_celery_worker(container) && celery_pool_without_forks(settings) != nullptr;
}

std::optional<Figure> threads_in(const Container& container, const std::vector<Variable>& settings) {
    const auto* setting = thread_setting(container, settings);
    if (setting == nullptr) return {};
    auto most = *setting;
    if (most.value) most.value->erase(0, most.value->find(':') + 1);  // Puma takes "least:most".
    return figure_from(most);
}

Figure processes_in(const Container& container, const std::vector<Variable>& settings, Role role) {
    if (is_celery_worker(container)) return celery_processes(container, settings);
    if (runs(container, {"sidekiqswarm"}))
        return forks_from(last_setting(settings, {}, {"sidekiqcount"}), container, "sidekiqswarm");
    if (const auto* instances = last_setting(settings, {"-i", "--instances"});
        instances != nullptr && runs(container, {"pm2", "pm2runtime"}))
        return forks_from(instances, container, "pm2");
    const bool forks = container.words.empty() || runs_web_server(container) ||
                       (container.env.contains("GUNICORN_CMD_ARGS") && !is_one_process(container));
    const bool is_meant = role != Role::helper || runs_web_server(container);
    const auto* setting = forks && is_meant ? last_setting(settings, {"-w", "--workers", "--processes"}) : nullptr;
    const bool has_file = has_server_file(container, settings);
    if (setting == nullptr && has_file)
        setting = in_mounted_file(settings, {"workers", "uwsgiworkers", "uwsgiprocesses"});
    if (setting == nullptr) setting = inherited_workers(container, settings, role);
    if (setting == nullptr) setting = last_setting(settings, {}, {"poolcount"});
    if (setting == nullptr && has_file && container.files.empty())
        return {{}, Origin::unknown, "its server reads them from a file in the image", container.where};
    if (setting == nullptr) return {1, Origin::by_default, "", container.where};
    auto figure = figure_from(*setting);
    figure.value = larger(figure.value, 1);
    return figure;
}

}  // namespace peakproof::audit
