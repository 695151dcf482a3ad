#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/units.hpp"

namespace peakproof::lab {

using Addresses = std::set<std::string>;

/// A pod, by its address, and the name that it looked up or the address that it dialled.
struct Attempt {
    std::string pod;
    std::string host;

    auto operator<=>(const Attempt&) const = default;
};

/// One run's view of what keeps a lab cluster's pods from the outside. The fence stands as long as the cluster does.
class Fence {
public:
    virtual ~Fence() = default;

    /// False where nothing outside can be reached, whatever is opened.
    virtual bool has_way_out() const = 0;
    /// What each name means to the nodes. Those that mean nothing are left out.
    virtual std::map<std::string, Addresses> resolve(const std::set<std::string>& names) const = 0;
    /// From now on the namespace's pods, present and future, reach these outside addresses and no others.
    virtual void open(const std::string& name_space, const Addresses& addresses) const = 0;

    /// The lookups that found nothing in the cluster, since the last call or since this object was made.
    virtual std::vector<Attempt> new_lookups() = 0;
    /// The connections that were refused since this object was made.
    virtual std::vector<Attempt> refusals() const = 0;
};

/// For `nft -f`, on a node. `inside` holds addresses and ranges.
std::string fence_rules(const Addresses& inside, const std::string& service_range);

/// Prints, on a node, what `read_refusals` takes.
std::vector<std::string> refusals_command();
std::vector<Attempt> read_refusals(std::string_view listing, Duration within);

/// For a Corefile's server block. They make CoreDNS print what `read_lookups` takes.
std::string lookup_log_settings();
std::vector<Attempt> read_lookups(std::string_view log);

}  // namespace peakproof::lab
