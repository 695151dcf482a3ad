#include "scenarios/shop/settings.hpp"

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::shop {
namespace {

auto parsed(const std::string& name, const std::string& fallback, auto parse) {
    const auto text = text_setting(name, fallback);
    try {
        return parse(text);
    } catch (const BadInput& error) {
        throw BadInput(fmt::format("{}: {}", name, error.what()));
    }
}

}  // namespace

std::string text_setting(const std::string& name, const std::string& fallback) {
    auto text = environment_value(name).value_or(fallback);
    if (text.empty()) throw BadInput(fmt::format("{} must be set", name));
    return text;
}

std::string optional_setting(const std::string& name) {
    return environment_value(name).value_or("");
}

bool flag_setting(const std::string& name) {
    return parsed(name, "false", [](std::string_view text) {
        if (text != "true" && text != "false") throw BadInput("must be true or false");
        return text == "true";
    });
}

std::int64_t count_setting(const std::string& name, const std::string& fallback, std::int64_t least,
                           std::int64_t most) {
    return parsed(name, fallback, [&](std::string_view text) {
        const auto count = parse_count(text);
        if (count < least || count > most) throw BadInput(fmt::format("must be from {} to {}", least, most));
        return count;
    });
}

Duration duration_setting(const std::string& name, const std::string& fallback) {
    return parsed(name, fallback, parse_duration);
}

Rate rate_setting(const std::string& name, const std::string& fallback) {
    return parsed(name, fallback, [](std::string_view text) {
        const auto rate = parse_rate(text);
        if (rate.per_second <= 0) throw BadInput("must be above zero");
        return rate;
    });
}

Share share_setting(const std::string& name, const std::string& fallback) {
    return parsed(name, fallback, [](std::string_view text) {
        const auto share = text.ends_with('%') ? parse_share(text) : Share{parse_number(text)};
        if (share.fraction > 1) throw BadInput("must be at most 1, or 100%");
        return share;
    });
}

}  // namespace peakproof::shop
