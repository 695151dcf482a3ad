#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/audit/model.hpp"
#include "harness/init/server_addresses.hpp"
#include "model/scenario/patch.hpp"

namespace peakproof {

struct ThrowawayServer {
    ServerKind kind = ServerKind::postgres;
    std::string name;
    std::set<std::string> replaces;      ///< The hosts that the manifests name outside any Secret.
    std::vector<std::string> databases;  ///< As its clients named them. They are never written out.
    bool has_migration = false;          ///< A Job or an init container uses it.

    /// The name that one of `databases` has here.
    static std::string database_name(std::size_t index);
};

struct ExplainedPatch {
    Patch patch;
    std::set<std::string> readers;  ///< The containers that take a patched value from a ConfigMap or a Secret.
};

/// Throwaway servers in place of those that the manifests use and do not hold, which a rehearsal must not load.
struct Replacements {
    std::vector<ThrowawayServer> servers;
    std::vector<ExplainedPatch> patches;  ///< What leads each client there.
    std::vector<std::string> to_do;       ///< What a patch could not settle.

    const ThrowawayServer* find(ServerKind kind, const std::string& name) const;
    std::vector<yaml::Node> applied_to(std::vector<yaml::Node> objects) const;
};

/// `model` is that of `objects`, which are bound for `name_space`.
Replacements replace_outside_servers(const std::vector<yaml::Node>& objects, const audit::Model& model,
                                     const std::string& name_space);

}  // namespace peakproof
