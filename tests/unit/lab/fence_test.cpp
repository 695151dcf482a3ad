#include "kind-cluster/fence/fence.hpp"

#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/fence/search_path.hpp"
#include "kind-cluster/images/image.hpp"

namespace peakproof::lab {

TEST_CASE("CoreDNS's log gives the lookups of hosts that the cluster does not have") {
    CHECK(read_lookups(R"(.:53
[INFO] lookup 10.244.1.5 A DB.example.com. NOERROR
[INFO] lookup 10.244.1.5 AAAA api.shop.svc.cluster.local. NOERROR
[INFO] lookup 10.244.1.6 A db.production.svc.cluster.local. NXDOMAIN
[INFO] lookup 10.244.1.6 SRV _grpclb._tcp.api. NXDOMAIN
[INFO] lookup 10.244.1.6 SRV _mongodb._tcp.m.example.com. NXDOMAIN
[INFO] lookup 10.244.1.6 PTR 1.0.0.10.in-addr.arpa. NXDOMAIN
[INFO] lookup 10.244.1.6 A . NOERROR
)") == std::vector<Attempt>{{"10.244.1.5", "db.example.com"},
                            {"10.244.1.5", "api.shop.svc.cluster.local"},
                            {"10.244.1.6", "db.production.svc.cluster.local"},
                            {"10.244.1.6", "m.example.com"}});
}

TEST_CASE("the search path's tries are not taken for names") {
    using Names = std::set<std::string>;
    const auto tries = [](const std::string& name) {
        return Names{name + ".shop.svc.cluster.local", name + ".svc.cluster.local", name + ".cluster.local",
                     name + ".corp.example"};
    };
    const Names missing{"db", "db.production", "db.billing.svc.cluster.local", "example.com"};
    auto lookups = missing;
    for (const auto& name : missing) lookups.merge(tries(name));
    CHECK(names_asked_for(lookups, "shop") == missing);
    // The bare name was found, so it is not among the lookups.
    CHECK(names_asked_for(tries("api.shop.svc.cluster.local"), "shop").empty());
    // It has no IPv6 address, so the resolver went on.
    CHECK(names_asked_for(tries("api"), "shop").empty());
    // With five dots or a final one, the bare name is tried first.
    CHECK(names_asked_for({"a.b.c.d.example.com"}, "shop") == Names{"a.b.c.d.example.com"});
}

TEST_CASE("a refusal from before the run is not the run's") {
    const auto listing = R"({"nftables": [{"metainfo": {}}, {"set": {"elem": [
        {"elem": {"val": {"concat": ["10.244.1.5", "10.1.1.1"]}, "expires": 604790}},
        {"elem": {"val": {"concat": ["10.244.1.5", "10.2.2.2"]}, "expires": 604700}}]}}]})";
    CHECK(read_refusals(listing, 10s) == std::vector<Attempt>{{"10.244.1.5", "10.1.1.1"}});
    CHECK(read_refusals(listing, 2min).size() == 2);
    CHECK_THROWS(read_refusals("", 10s));
}

TEST_CASE("Podman's localhost/ name serves an image that names no registry") {
    CHECK(name_among({"localhost/api:1"}, "api:1") == "localhost/api:1");
    CHECK(name_among({"localhost/team/api:latest"}, "team/api") == "localhost/team/api:latest");
    CHECK(name_among({"localhost/api:1"}, "localhost/api:1") == "localhost/api:1");
    CHECK(name_among({"localhost/api:1", "docker.io/library/api:1"}, "api:1") == "docker.io/library/api:1");
    CHECK_FALSE(name_among({"quay.io/team/api:1", "localhost/api:2"}, "api:1"));
    CHECK_FALSE(name_among({"localhost/quay.io/api:1"}, "quay.io/api:1"));
}

}  // namespace peakproof::lab
