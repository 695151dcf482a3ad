// The hosts that settings name.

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

}  // namespace peakproof::fuzz
