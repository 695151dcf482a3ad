#include "checks/audit/processes.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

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

Figure celery_processes(const Container& container, const std::vector<Variable>& settings) {
    const auto* pool = last_setting(settings, {"-p", "--pool"}, {"celeryworkerpool"});
    if (pool != nullptr && one_of(pool->value.value_or(""), {"solo", "threads", "gevent", "eventlet"}))
        return {1, Origin::stated, pool->name, pool->where};
    if (const auto* range = last_setting(settings, {"--autoscale"})) {
        const auto most_and_least = range->value.value_or("");
        return figure_from({range->name, most_and_least.substr(0, most_and_least.find(',')), {}, range->where});
    }
    const auto* stated =
        last_setting(settings, {"-c", "--concurrency"}, {"celeryworkerconcurrency", "celerydconcurrency"});
    return forks_from(stated, container, "Celery");
}

}  // namespace

bool is_celery_worker(const Container& container) {
    return runs(container, {"celery"}) && std::ranges::contains(container.words, "worker");
}

Figure processes_in(const Container& container, const std::vector<Variable>& settings) {
    if (is_celery_worker(container)) return celery_processes(container, settings);
    if (const auto* instances = last_setting(settings, {"-i", "--instances"});
        instances != nullptr && runs(container, {"pm2", "pm2runtime"}))
        return forks_from(instances, container, "pm2");
    const bool forks = container.words.empty() || container.env.contains("GUNICORN_CMD_ARGS") ||
                       runs(container, {"corn", "puma", "uwsgi", "granian", "fastapi"});
    const auto* setting = forks ? last_setting(settings, {"-w", "--workers", "--processes"}) : nullptr;
    if (setting == nullptr)
        setting = last_setting(settings, {},
                               {"webconcurrency", "gunicornworkers", "uvicornworkers", "pumaworkers", "uwsgiprocesses",
                                "uwsgiworkers", "poolcount"});
    if (setting == nullptr) return {1, Origin::by_default, "", container.where};
    auto figure = figure_from(*setting);
    figure.value = larger(figure.value, 1);
    return figure;
}

}  // namespace peakproof::audit
