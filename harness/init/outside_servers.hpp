#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/init/survey.hpp"

namespace peakproof {

/// Throwaway servers in place of those that the manifests use and do not hold, which a lab cluster may not reach and
/// should not load.
struct Replacements {
    using Variables = std::map<std::string, std::string>;

    std::set<std::string> databases;  ///< By their names in the survey.
    bool kafka = false;
    std::map<std::string, Variables> variables;  ///< What leads each client there, by KIND/NAME.
};

/// Replaces a server only if a patch can lead all of its clients to the new one.
Replacements replace_outside_servers(const audit::Model& model, const Survey& found);

struct OutsideAddress {
    std::string workload;
    std::string variable;
    std::string host;
};

/// The variables that, after those replacements, still name a host outside the manifests.
std::vector<OutsideAddress> addresses_left_outside(const audit::Model& model, const Replacements& replacements);

}  // namespace peakproof
