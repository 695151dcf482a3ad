#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include <boost/describe.hpp>

#include "model/history/identities.hpp"
#include "model/history/setting.hpp"
#include "support/units.hpp"

namespace peakproof {

/// How a new value is meant.
BOOST_DEFINE_ENUM_CLASS(Bound, exactly, at_most, at_least)

using SettingValue = std::variant<std::int64_t, Duration, std::string>;

/// What to change. One with `to` can be applied as it stands; one with no `setting` is work for a developer.
struct Fix {
    std::optional<ObjectRef> object;
    std::optional<Setting> setting;
    std::optional<SettingValue> from, to;  ///< Unset where the run did not show it.
    Bound bound = Bound::exactly;
    std::string alternative;  ///< Another way than `to`, as it reads after "or".
    std::string advice;       ///< Whole sentences: the reason for `to`, or all that can be said without one.
    std::string container;    ///< Where the setting is one container's.
    std::optional<StatedAt> stated_at;

    /// "web's pool", for one that has an object and a setting.
    std::string subject() const;
    /// "Cut web's pool from 20 to at most 6, or put PgBouncer in front."
    std::string words() const;
};

std::string in_words(const SettingValue& value);

}  // namespace peakproof
