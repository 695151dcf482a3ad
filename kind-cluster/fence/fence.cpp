#include "kind-cluster/fence/fence.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/ranges.h>

#include "kind-cluster/resources.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

// How long a node remembers a refusal. What is left of this time tells its age.
constexpr std::chrono::seconds refusal_memory = 7 * 24h;

}  // namespace

std::string fence_rules(const Addresses& inside, const std::string& service_range) {
    return resource("fence.nft", {{"inside", fmt::to_string(fmt::join(inside, ", "))},
                                  {"service_range", service_range},
                                  {"memory", std::to_string(refusal_memory.count())}});
}

std::vector<std::string> refusals_command() {
    return {"nft", "--json", "list", "set", "inet", "peakproof", "refused"};
}

std::vector<Attempt> read_refusals(std::string_view listing, Duration within) {
    std::error_code not_json;
    const auto document = json::parse(listing, not_json);
    if (not_json) throw std::runtime_error("nft did not list the refused connections");
    std::vector<Attempt> attempts;
    for (const auto& part : array_at(document, "/nftables")) {
        for (const auto& element : array_at(part, "/set/elem")) {
            // In whole seconds, rounded down.
            const auto left = integer_at(element, "/elem/expires").value_or(refusal_memory.count());
            if (left < (refusal_memory - within) / 1s - 1) continue;
            attempts.push_back({text_at(element, "/elem/val/concat/0"), text_at(element, "/elem/val/concat/1")});
        }
    }
    return attempts;
}

// The first rule whose zone matches is the one that applies.
std::string lookup_log_settings() {
    return R"(    log cluster.local "lookup {remote} {type} {name} {rcode}" {
        class denial
    }
    log . "lookup {remote} {type} {name} {rcode}")";
}

std::vector<Attempt> read_lookups(std::string_view log) {
    constexpr std::string_view mongodb = "_mongodb._tcp.";
    std::vector<Attempt> attempts;
    for (const auto& line : split(log, '\n')) {
        const auto words = split(line, ' ');  // [INFO] lookup 10.244.1.5 A db.example.com. NXDOMAIN
        if (words.size() != 6 || words[1] != "lookup" || !words[4].ends_with('.')) continue;
        const auto& type = words[3];
        auto name = boost::to_lower_copy(words[4]);
        name.pop_back();
        // Other SRV and TXT lookups, such as gRPC's, fail as a matter of course.
        if (type == "SRV" && name.starts_with(mongodb)) {
            name.erase(0, mongodb.size());
        } else if (type != "A" && type != "AAAA") {
            continue;
        }
        // A name that merely has no IPv6 address is a denial too. A Service's is kept, since the resolver then goes on
        // down its search path, and those tries must be told from names.
        const bool exists = name.ends_with(".pod.cluster.local") && words[5] != "NXDOMAIN";
        if (!exists && !name.empty()) attempts.push_back({words[2], name});
    }
    return attempts;
}

}  // namespace peakproof::lab
