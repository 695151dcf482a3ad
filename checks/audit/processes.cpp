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

/// The file that a server reads its own settings from, or empty.
std::string server_file(const Container& container, const std::vector<Variable>& settings) {
    if (!runs(container, {"unicorn", "uwsgi", "pm2", "pm2runtime"})) return "";
    if (const auto* flag = last_setting(settings, {"-c", "--config", "--config-file", "--ini"}))
        return flag->value.value_or("?");
    const auto is_settings = [](const std::string& word) {
        return !word.starts_with("--") &&
               (one_of(fs::path(word).extension().string(), {".ini", ".yaml", ".yml", ".xml", ".json"}) ||
                word.contains(".config."));
    };
    const auto found = std::ranges::find_if(container.arguments, is_settings);
    return found != container.arguments.end() && !runs(container, {"unicorn"}) ? *found : "";
}

bool is_mounted(const Container& container, const fs::path& file) {
    return std::ranges::contains(container.files, file.filename(),
                                 [](const Variable& one) { return fs::path(one.file_name).filename(); });
}

/// Launchers that count their processes by a flag of their own.
std::optional<Figure> forks_by_flag(const Container& container, const std::vector<Variable>& settings) {
    const auto starts = [&](Words programs) {
        return std::ranges::any_of(container.words, [&](const std::string& word) {
            return one_of(word.substr(word.rfind('/') + 1), programs);
        });
    };
    const auto stated_or = [&](Words flags, std::int64_t usual) {
        const auto* flag = last_setting(settings, flags);
        return flag != nullptr ? figure_from(*flag) : Figure{usual, Origin::by_default, "", container.where};
    };
    if (starts({"dramatiq"})) return forks_from(last_setting(settings, {"-p", "--processes"}), container, "Dramatiq");
    if (starts({"falcon"})) return forks_from(last_setting(settings, {"-n", "--count"}), container, "Falcon");
    if (starts({"octane:start"})) return forks_from(last_setting(settings, {"--workers"}), container, "Octane");
    if (starts({"sanic"}) && last_setting(settings, {"--fast"}) != nullptr)
        return forks_from(nullptr, container, "Sanic");
    if (starts({"sanic", "huey_consumer", "huey_consumer.py", "run_huey"})) return stated_or({"-w", "--workers"}, 1);
    if (starts({"worker-pool", "rqworker-pool"})) return stated_or({"-n", "--num-workers"}, 1);
    if (starts({"passenger"})) return stated_or({"--max-pool-size"}, 6);
    if (const auto* instances = last_setting(settings, {"-i", "--instances"});
        instances != nullptr && runs(container, {"pm2", "pm2runtime"}))
        return forks_from(instances, container, "pm2");
    if (runs(container, {"sidekiqswarm"}))
        return forks_from(last_setting(settings, {}, {"sidekiqcount"}), container, "sidekiqswarm");
    return {};
}

const Variable* workers_flag(const Container& container, const std::vector<Variable>& settings) {
    // To uWSGI, -w names the application.
    return last_setting(settings, {runs(container, {"uwsgi"}) ? "-p" : "-w", "--workers", "--processes"});
}

const Variable* workers_in_file(const Container& container, const std::vector<Variable>& settings) {
    if (!runs(container, {"pm2", "pm2runtime"}))
        return in_mounted_file(settings, {"workers", "workerprocesses", "uwsgiworkers", "uwsgiprocesses"});
    const auto found = std::ranges::find_last_if(settings, [](const Variable& one) {
        return !one.file_name.empty() && Name(one.name).ends_with({"instances"});
    });
    return found.empty() ? nullptr : &found.front();
}

Figure processes_of_command(const Container& container, const std::vector<Variable>& settings, Role role) {
    if (is_celery_worker(container)) return celery_processes(container, settings);
    if (auto figure = forks_by_flag(container, settings)) return *figure;
    const bool forks = container.words.empty() || runs_web_server(container) ||
                       (container.env.contains("GUNICORN_CMD_ARGS") && !is_one_process(container));
    const bool is_meant = role != Role::helper || runs_web_server(container);
    const auto* setting = forks && is_meant ? workers_flag(container, settings) : nullptr;
    const auto file = server_file(container, settings);
    if (setting == nullptr && !file.empty()) setting = workers_in_file(container, settings);
    if (setting != nullptr && runs(container, {"pm2", "pm2runtime"})) return forks_from(setting, container, "pm2");
    if (setting == nullptr) setting = inherited_workers(container, settings, role);
    if (setting == nullptr) setting = last_setting(settings, {}, {"poolcount"});
    if (setting == nullptr && !file.empty() && !is_mounted(container, file))
        return {{}, Origin::unknown, "its server reads them from a file in the image", container.where};
    if (setting == nullptr) return {1, Origin::by_default, "", container.where};
    auto figure = figure_from(*setting);
    figure.value = larger(figure.value, 1);
    return figure;
}

/// The servers and Celery workers that a script leaves running, each with its own flags alone.
std::vector<Container> lasting_commands(const Container& container) {
    std::vector<Container> commands;
    std::vector<std::string> assignments;
    bool is_in_command = false;
    bool last_ends = false;
    for (const auto& word : container.arguments) {
        if (!is_in_command && Name(word).ends_with({"corn", "puma", "uwsgi", "granian", "fastapi", "celery"})) {
            if (last_ends) commands.pop_back();
            commands.emplace_back(container).arguments = assignments;
            is_in_command = true;
        }
        if (!is_in_command) {
            if (word.contains('=') && !word.starts_with('-')) assignments.push_back(word);
            continue;
        }
        commands.back().arguments.push_back(word);
        last_ends = word.ends_with("&&") || word.ends_with(';') || word.ends_with('|');
        is_in_command = !last_ends && !word.ends_with('&');
    }
    for (auto& command : commands) command.words.assign_range(std::views::transform(command.arguments, lower));
    return commands;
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
    return runs(container, {"gunicorn", "uwsgi"}) && !server_file(container, settings).empty();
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
    const auto commands = lasting_commands(container);
    if (commands.empty() || forks_by_flag(container, settings)) return processes_of_command(container, settings, role);
    std::optional<Figure> total;
    for (const auto& command : commands) {
        const auto figure = processes_of_command(command, Settings(command).all(), role);
        const auto count = plus(total ? total->value : 0, figure.value);
        if (!total || !figure.value || exceeds(figure.value, total->value)) total = figure;
        total->value = count;
    }
    return *total;
}

}  // namespace peakproof::audit
