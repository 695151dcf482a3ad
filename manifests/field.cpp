#include "manifests/field.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "support/yaml_template.hpp"

namespace peakproof::manifest {
namespace {

constexpr auto saturated = std::numeric_limits<std::int64_t>::max();

const yaml::Node& or_nothing(const yaml::Node* node) {
    static const yaml::Node nothing;
    return node != nullptr ? *node : nothing;
}

}  // namespace

Count plus(Count left, Count right) {
    if (!left || !right) return {};
    std::int64_t sum = 0;
    return __builtin_add_overflow(*left, *right, &sum) ? saturated : sum;
}

Count times(Count left, Count right) {
    if (left == 0 || right == 0) return 0;
    if (!left || !right) return {};
    std::int64_t product = 0;
    return __builtin_mul_overflow(*left, *right, &product) ? saturated : product;
}

Count larger(Count left, Count right) {
    return left && right ? std::max(left, right) : Count();
}

bool exceeds(Count left, Count right) {
    return left && right && *left > *right;
}

std::string shown(Count count) {
    return count ? format_count(*count) : "?";
}

Count whole_number(std::string_view text) {
    text = trim(text);
    if (text.ends_with(".0")) text.remove_suffix(2);
    const auto number = whole_text_as<std::int32_t>(text);
    return number >= 0 ? Count(*number) : Count();
}

Count portion(std::string_view amount, Count whole, Round round) {
    if (!amount.ends_with('%')) return whole_number(amount);
    const auto hundredths = times(whole_number(amount.substr(0, amount.size() - 1)), whole);
    return plus(hundredths, round == Round::up ? 99 : 0).transform([](std::int64_t sum) { return sum / 100; });
}

bool is_placeholder(std::string_view text) {
    return text.contains("{{") || text.contains("${") || text.contains("$(") || text.starts_with('$') ||
           (text.starts_with("__") && text.ends_with("__")) || (text.starts_with('<') && text.ends_with('>'));
}

Field Field::operator[](std::string_view child_key) const {
    if (const auto& child = node()[child_key]) return Field(child);
    Field missing;
    missing.nearest_ = nearest_;
    missing.hidden_ = unknown() || node()[yaml::unfilled];
    if (!missing.hidden_ && given() && node().kind != yaml::Node::Kind::map) refuse("expected a map");
    return missing;
}

Field Field::at(std::string_view dotted_path) const {
    const auto dot = dotted_path.find('.');
    const auto child = (*this)[dotted_path.substr(0, dot)];
    return dot == std::string_view::npos ? child : child.at(dotted_path.substr(dot + 1));
}

std::vector<Field> Field::items() const {
    if (!unknown() && !text().empty()) refuse("expected a list or a map");
    return {or_nothing(node_).children.begin(), or_nothing(node_).children.end()};
}

const yaml::Node& Field::node() const {
    return or_nothing(node_);
}
const std::string& Field::key() const {
    return or_nothing(node_).key;
}
const std::string& Field::text() const {
    return or_nothing(node_).text;
}
const yaml::Location& Field::where() const {
    return or_nothing(nearest_).where;
}

std::string Field::text_or(std::string_view fallback) const {
    if (given()) return text();
    return std::string(hidden_ ? yaml::unfilled : fallback);
}

Count Field::count_or(Count fallback) const {
    if (absent()) return fallback;
    const auto count = whole_number(text());
    if (!count && !unknown()) refuse("expected a whole number from 0 to 2,147,483,647");
    return count;
}

std::string Field::portion_or(std::string_view fallback) const {
    if (given() && !unknown() && !portion(text(), 1, Round::up)) refuse("expected a whole number or a percentage");
    return text_or(fallback);
}

void Field::refuse(std::string_view cause) const {
    throw BadInput(fmt::format("{}: {}{}{}", where().to_string(), key(), key().empty() ? "" : ": ", cause));
}

}  // namespace peakproof::manifest
