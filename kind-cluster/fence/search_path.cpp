#include "kind-cluster/fence/search_path.hpp"

namespace peakproof::lab {

// The namespace's suffix is the first in the search path, so what comes before it is a name as the pod wrote it.
// That name was not found in the cluster if it was then looked up bare, too.
std::set<std::string> names_asked_for(const std::set<std::string>& lookups, const std::string& name_space) {
    const auto own_suffix = "." + name_space + ".svc.cluster.local";
    std::set<std::string> names;
    for (const auto& name : lookups) {
        if (name.ends_with(own_suffix)) continue;
        bool has_suffix = false;
        for (auto dot = name.find('.'); dot != std::string::npos && !has_suffix; dot = name.find('.', dot + 1))
            has_suffix = lookups.contains(name.substr(0, dot) + own_suffix);
        if (!has_suffix || lookups.contains(name + own_suffix)) names.insert(name);
    }
    return names;
}

}  // namespace peakproof::lab
