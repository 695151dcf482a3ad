// Applications raise a library's default, or start several processes, in code that no manifest shows.

#include "checks/audit/guesses.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "checks/audit/processes.hpp"

namespace peakproof::audit {
namespace {

// OpenProject has 17 connections where Rails has 5, and MLflow and Airflow start 4 processes.
constexpr std::int64_t usual_rise = 4;

bool may_count_processes(const Variable& setting) {
    const Name name(setting.name);
    return name.ends_with({"workers", "processes", "workercount", "workeramount", "workernum", "workersnum", "numprocs",
                           "workerspercore"}) &&
           // Rust's servers count threads so, and worker_processes is nginx's.
           !name.contains({"thread", "nginx", "idle", "parallel", "rocket", "actix", "tokio"}) &&
           !name.is({"workerprocesses", "maxworkerprocesses"}) &&
           !name.has_word({"min", "enable", "disable", "gomaxprocs"});
}

// Such a setting counts processes in Python and Ruby, and as often threads elsewhere.
Guess unread_workers(const Settings& settings, bool is_served) {
    Guess guess;
    for (const auto& setting : settings.all()) {
        // A shared ConfigMap speaks of the web server.
        if (!may_count_processes(setting) || (!is_served && !setting.from.kind.empty())) continue;
        const auto text = lower(setting.value.value_or("auto"));
        const bool is_open = one_of(text, {"auto", "max"}) || is_placeholder(text);
        const auto most = is_open ? usual_rise : whole_number(text).value_or(1);
        if (most > guess.rise) guess = {fmt::format("one process, though {} may start more", setting.name), most};
    }
    return guess;
}

// These start one process unless the command or a variable says otherwise.
bool is_known_launcher(const Container& container) {
    const auto is_ruby_file = [](const std::string& word) { return word.ends_with(".rb"); };
    if (runs(container, {"puma", "unicorn"}) && !runs(container, {"gunicorn"}))
        return std::ranges::none_of(container.words, is_ruby_file);
    return runs_web_server(container) || is_sidekiq(container) || runs(container, {"celery", "managepy", "flask"});
}

Guess unseen_forks(const Container& container, bool has_default_pool) {
    if (is_known_launcher(container)) return {};
    // Whoever sized the pool of an image with no command most likely knows that it is one process.
    return {"one process, though the image may start more",
            has_default_pool || !container.words.empty() ? usual_rise : 1};
}

}  // namespace

Guess guess_behind(const Pool& pool, const WorkloadFacts& facts, const Settings& settings, const Library& library,
                   bool is_served) {
    const bool is_vouched_for = facts.pool || !facts.library.empty();
    const bool has_default = pool.size.origin == Origin::by_default && pool.size.value != 1 && !is_vouched_for;
    Guess forks;
    if (pool.processes.origin == Origin::by_default && !facts.pool) {
        const bool is_jvm = one_of(library.name, {"hikari", "r2dbc", "quarkus", "quarkus-reactive", "keycloak"});
        if (!is_jvm) forks = unread_workers(settings, is_served);
        if (forks.what.empty() && is_served && !is_vouched_for &&
            one_of(library.name, {"sqlalchemy", "rails", "django"}))
            forks = unseen_forks(*pool.container, has_default);
    }
    if (!has_default) return forks;
    return {"the library's default pool" + (forks.what.empty() ? "" : ", and " + forks.what),
            *times(usual_rise, forks.rise)};
}

}  // namespace peakproof::audit
