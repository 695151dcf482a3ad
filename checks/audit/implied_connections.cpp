#include "checks/audit/implied_connections.hpp"

#include <algorithm>

#include "checks/audit/processes.hpp"
#include "checks/audit/settings.hpp"

namespace peakproof::audit {
namespace {

// Migration tools work in one session, and Flyway and Ecto hold their lock in a second.
constexpr std::int64_t migration_sessions = 2;

Figure implied_by(Figure figure, std::string_view reason) {
    if (!figure.value) return figure;
    figure.origin = Origin::implied;
    figure.note = std::string(reason) + ", by " + figure.note;
    return figure;
}

// Green threads and ASGI have no fixed number, and a configuration file in the image may choose either.
std::optional<Figure> django_threads(const Container& container, const std::vector<Variable>& settings) {
    const bool is_celery = runs(container, {"celery"});
    const bool is_wsgi =
        runs(container, {"gunicorn", "uwsgi"}) || (!container.ports.empty() && wsgi_threads(settings) != nullptr);
    if (!is_celery && (!is_wsgi || runs(container, {"gevent", "eventlet", "uvicornworker"}))) return {};
    if (const auto threads = threads_in(container, settings); threads && (!is_celery || is_celery_worker(container)))
        return implied_by(*threads, "Django opens one for each thread");
    if (is_celery ? is_celery_in_one_process(container, settings) : has_server_file(container, settings)) return {};
    return Figure{1, Origin::implied, "Django opens one for each thread", container.where};
}

}  // namespace

std::optional<Figure> connections_of_migration(const Container& container) {
    const auto migrates = [](const std::string& word) {
        return !word.starts_with('-') &&
               Name(word).ends_with({"migrate", "migrations", "automigrate", "dbprepare", "dbsetup", "schemaload",
                                     "alembic", "flyway", "liquibase", "sqltool"});
    };
    // A JVM application that migrates as it starts fills its whole pool.
    if (runs(container, {"java"}) || !std::ranges::any_of(container.words, migrates)) return {};
    return Figure{migration_sessions, Origin::implied, "a migration holds a session and a lock", container.where};
}

std::optional<Figure> connections_implied(const Container& container, const Settings& settings,
                                          const Library& library) {
    const auto& all = settings.all();
    if (is_sidekiq(container)) {
        // What cannot be read may override a variable, but no flag.
        const auto threads = threads_in(container, all);
        if (threads && (container.unread_env.empty() || threads->setting.starts_with('-')))
            return implied_by(*threads, "Sidekiq takes one for each thread");
        const auto names_file = [](const std::string& word) {
            return word.ends_with(".yml") || word.ends_with(".yaml");
        };
        if (!threads && std::ranges::any_of(container.words, names_file))
            return Figure{.note = "Sidekiq reads its threads from a file in the image", .where = container.where};
    }
    for (const auto& setting : all | std::views::reverse) {
        if (const Name name(setting.name); name.ends_with({"pmmaxchildren", "fpmmaxchildren"}))
            return implied_by(figure_from(setting), "PHP opens one for each child");
    }
    if (const Name image(container.program()); image.contains({"exporter"}) && image.is_about_sql())
        return Figure{1, Origin::implied, "an exporter asks in one session", container.where};
    // As with a stated pool, what cannot be read is taken not to override stated threads.
    const bool is_in_sight =
        hidden_setting(container).empty() || (!container.unread_env.empty() && threads_in(container, all));
    return library.name == "django" && is_in_sight ? django_threads(container, all) : std::nullopt;
}

bool is_helper(const Container& container) {
    // Applications ship nginx in their own image, or in one named after them.
    const Name program(container.program());
    if (!container.words.empty() && one_of(container.words.front(), {"nginx", "/usr/sbin/nginx"})) return true;
    if (container.name == "nginx" && program.ends_with({"nginx"}) && !program.contains({"php", "uwsgi", "passenger"}))
        return true;
    return program.is({"nginx", "nginxunprivileged", "envoy", "proxyv2", "haproxy", "caddy", "busybox", "fluentbit",
                       "fluentd", "filebeat", "promtail", "gitsync", "oauth2proxy", "cloudsqlproxy", "gceproxy",
                       "statsdexporter", "kubectl", "curl", "awscli"});
}

}  // namespace peakproof::audit
