// The hosts that settings name, and those that pods try.

#include "kind-cluster/fence/fence.hpp"
#include "kind-cluster/fence/search_path.hpp"
#include "manifests/host_scanner.hpp"
#include "manifests/outside_hosts.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {

void hosts_in_text(std::string_view input) {
    auto hosts = manifest::hosts_in_variable("DB_HOST", input);
    hosts.append_range(manifest::hosts_in_file("init.sql", input));
    hosts.append_range(manifest::hosts_in_command({"curl", std::string(input)}));
    for (const auto& host : hosts) {
        require(!host.empty() && !manifest::is_loopback(host), "a host is not loopback");
        require(host.find_first_of("@/ \n") == std::string::npos, "a host holds no login or path");
    }
}

void outside_hosts(std::string_view input) {
    const auto objects = yaml::parse(input, "manifests.yaml");
    manifest::stores_not_among(objects);
    for (const auto& found : manifest::outside_hosts(objects, "shop")) found.place();
}

void fence_records(std::string_view input) {
    std::set<std::string> lookups;
    for (const auto& attempt : lab::read_lookups(input)) lookups.insert(attempt.host);
    for (const auto& name : lab::names_asked_for(lookups, "shop"))
        require(lookups.contains(name), "no name is made up");
    if (input.starts_with('{')) from_server([&] { lab::read_refusals(input, 1min); });
}

}  // namespace peakproof::fuzz
