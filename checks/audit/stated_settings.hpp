#pragma once

#include <string>
#include <vector>

#include "checks/audit/options.hpp"
#include "model/history/setting.hpp"

namespace peakproof::audit {

/// A setting that advice may name.
struct Stated {
    std::string workload;
    std::string container;  ///< Empty for a setting of the whole workload, or of its autoscaler.
    Setting setting = Setting::pool_size;
    std::string key;
    std::string value;     ///< A number or a quantity. Empty for what has none, such as a probe.
    yaml::Location where;  ///< Near it, in what was read. It has no file for a pool's default or an annotation.

    bool is_same_setting(const Stated& other) const {
        return workload == other.workload && container == other.container && setting == other.setting &&
               key == other.key;
    }
};

/// Of every workload among the objects. Throws BadInput, as the audit does.
std::vector<Stated> stated_settings(const std::vector<yaml::Node>& objects, const Options& options);

}  // namespace peakproof::audit
