#include "harness/init/task_queues.hpp"

#include <algorithm>

#include "checks/audit/processes.hpp"
#include "checks/audit/settings.hpp"
#include "harness/init/server_addresses.hpp"
#include "manifests/server_url.hpp"

namespace peakproof {
namespace {

using manifest::Container;
using manifest::Name;

std::string flag_value(const Container& container, const std::string& brief, const std::string& full) {
    const auto& words = container.arguments;
    for (std::size_t index = 0; index < words.size(); ++index) {
        if (words[index].starts_with(full + "=")) return words[index].substr(full.size() + 1);
        if (manifest::one_of(words[index], {brief, full}) && index + 1 < words.size()) return words[index + 1];
    }
    return {};
}

std::string queue_name(const Container& worker) {
    auto names = flag_value(worker, "-Q", "--queues");
    if (const auto* usual = audit::variable_ending(worker, {"defaultqueue"});
        names.empty() && usual != nullptr && !usual->is_secret())
        names = usual->value.value_or("");
    return names.empty() || manifest::is_placeholder(names) ? "celery" : names.substr(0, names.find(','));
}

// What is named for the broker, or else the only Redis that the worker has.
void find_broker(TaskQueue& queue, const Container& worker) {
    auto settings = worker.env;
    if (const auto flag = flag_value(worker, "-b", "--broker"); flag.contains("://"))
        settings = {{"broker", {"broker", flag}}};
    auto addresses = server_addresses(settings);
    const auto* named = audit::variable_ending(worker, {"brokerurl", "broker"});
    std::erase_if(addresses, [&](const ServerAddress& address) {
        return address.kind != ServerKind::redis ||
               (named != nullptr && !Name(address.variable->name).ends_with({"brokerurl", "broker"}));
    });
    if (addresses.size() != 1) return;
    const auto& broker = addresses.front();
    const auto text = broker.variable->whole().value_or("");
    const auto url = manifest::parse_address(text);
    queue.host = broker.host;
    queue.port = url ? url->port : manifest::port_in(text);
    queue.database = manifest::whole_number(broker.database).value_or(0);
    queue.needs_password = url ? !url->password.empty() : audit::variable_ending(worker, {"redispassword"}) != nullptr;
    if (url && broker.variable->is_secret())
        queue.secret = broker.variable->from.name + "/" + broker.variable->from.key;
}

}  // namespace

std::optional<TaskQueue> task_queue_of(const audit::Workload& workload) {
    const auto worker = std::ranges::find_if(workload.containers, audit::is_celery_worker);
    if (worker == workload.containers.end() || workload.max_replicas.value == 0) return {};
    TaskQueue queue{&workload, queue_name(*worker)};
    find_broker(queue, *worker);
    return queue;
}

}  // namespace peakproof
