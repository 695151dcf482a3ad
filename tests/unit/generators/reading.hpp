#pragma once

#include "support/error.hpp"
#include "support/fields.hpp"

namespace peakproof {

/// Reads settings from YAML as a scenario would, and throws BadInput likewise.
template <class Settings>
Settings read_settings(std::string_view text) {
    Settings settings;
    Findings findings;
    Fields::read_value(yaml::parse(text, "load.yaml").at(0), findings, settings);
    findings.throw_if_any();
    return settings;
}

}  // namespace peakproof
