// Numbers as dashboards and spreadsheets write them, and their units.

#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <fmt/format.h>

#include "model/load/recording_parts.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace peakproof::recorded {
namespace {

constexpr std::string_view counted_things =
    "r c req kreq reqs request requests op ops hit hits call calls msg msgs messages event events evt count counts rd "
    "wr "
    "transactions queries orders anfragen aufrufe requêtes";

/// What one number shows about its marks.
struct MarkClue {
    std::optional<DecimalMark> decimal;
    char doubtful = 0;  ///< The mark in "1.200".
};

MarkClue clue_in(const Amount& amount) {
    const std::string_view digits = amount.digits;
    const auto last = digits.find_last_of(".,");
    if (last == std::string_view::npos) return {};
    const char mark = digits[last];
    const auto as_decimal = mark == '.' ? DecimalMark::point : DecimalMark::comma;
    if (digits.find(mark) != last) return {mark == '.' ? DecimalMark::comma : DecimalMark::point};
    const bool could_group = digits.size() - last == 4 && last >= 1 && last <= 3 && digits[0] != '0' &&
                             digits.find_first_of(".,") == last && amount.factor == 1;
    return could_group ? MarkClue{.doubtful = mark} : MarkClue{as_decimal};
}

// A clock with AM and PM, or a date such as 11/27/2026, comes from where the point marks decimals.
bool is_written_in_english(const Sheet& sheet) {
    static constexpr int months = 12;
    const auto shows_it = [](const std::string& cell) {
        if (cell.contains(':') && (cell.ends_with("AM") || cell.ends_with("PM"))) return true;
        const auto date = split(std::string_view(cell).substr(0, cell.find(' ')), '/');
        return date.size() == 3 && date[0].size() <= 2 && whole_text_as<int>(date[0]) &&
               whole_text_as<int>(date[1]) > months;
    };
    return sheet.separator != ';' &&
           std::ranges::any_of(sheet.rows, [&](const Row& row) { return std::ranges::any_of(row.cells, shows_it); });
}

double take_factor(std::string_view& unit) {
    static constexpr auto factors = std::to_array<std::pair<std::string_view, double>>(
        {{"Mil", 1e6}, {"Mio", 1e6}, {"Tsd", 1e3}, {"K", 1e3}, {"k", 1e3}, {"M", 1e6}, {"m", 1e-3}});
    for (const auto& [prefix, factor] : factors) {
        if (!unit.starts_with(prefix)) continue;
        const auto rest = unit.substr(prefix.size());
        // Not the m of "ms" or of "msg/s".
        const auto words = words_of(rest);
        const bool stands_alone = words.empty() ? prefix != "m"
                                                : is_listed(words[0], "per rps rpm") || rest.starts_with('/') ||
                                                      is_listed(words[0], counted_things);
        if (!stands_alone) continue;
        unit = rest;
        return factor;
    }
    return 1;
}

}  // namespace

bool is_gap(std::string_view cell) {
    constexpr std::size_t longest_gap = 9;
    if (cell.empty()) return true;
    if (cell.size() > longest_gap) return false;
    const auto lower = boost::to_lower_copy(std::string(cell));
    return lower == "no data" || is_listed(lower, "nan null undefined none nil - -- – — n/a na #n/a #nv (empty)");
}

std::optional<Amount> read_amount(std::string_view cell) {
    std::string text(cell);
    for (const auto* space : {"\u00a0", "\u202f", "\u2009", "’", "'", "_"}) boost::erase_all(text, space);
    Amount amount;
    std::size_t at = text.starts_with('+') ? 1 : 0;
    const auto digit_at = [&](std::size_t index) {
        return index < text.size() && text[index] >= '0' && text[index] <= '9';
    };
    for (; at < text.size(); ++at) {
        const bool groups = text[at] == ' ' && digit_at(at + 1) && digit_at(at + 2) && digit_at(at + 3);
        const bool signed_power = digit_at(at + 2) && (text[at + 1] == '+' || text[at + 1] == '-');
        if ((text[at] == 'e' || text[at] == 'E') && at > 0 && (digit_at(at + 1) || signed_power)) {
            amount.digits += text.substr(at++, 2);
        } else if (digit_at(at) || ((text[at] == '.' || text[at] == ',') && digit_at(at + 1))) {
            amount.digits += text[at];
        } else if (!groups) {
            break;
        }
    }
    if (amount.digits.empty()) return std::nullopt;
    auto unit = trim(std::string_view(text).substr(at));
    if (!unit.empty()) {
        amount.factor = take_factor(unit);
        amount.per = period_named("req " + std::string(unit));
        const auto words = words_of(unit);
        amount.foreign = unit == "%" || (!words.empty() && !unit.starts_with('/') &&
                                         is_listed(words[0], "ns µs us ms s sec min b kb mb gb ki mi gi k m g"));
        const bool known = amount.per || unit.empty() || (words.size() == 1 && is_listed(words[0], counted_things));
        if (!known && !amount.foreign) return std::nullopt;
    }
    if (!amount.value(DecimalMark::point) && !amount.value(DecimalMark::comma)) return std::nullopt;
    return amount;
}

std::optional<double> Amount::value(DecimalMark mark) const {
    const char decimal = mark == DecimalMark::point ? '.' : ',';
    const char grouping = mark == DecimalMark::point ? ',' : '.';
    const auto whole = std::min(digits.find(decimal), digits.size());
    // Only the last group must have three digits: India writes 1,20,000.
    if (const auto last = digits.rfind(grouping); last != std::string::npos && last + 4 != whole) return std::nullopt;
    auto plain = digits;
    std::erase(plain, grouping);
    std::ranges::replace(plain, decimal, '.');
    const auto number = whole_text_as<double>(plain);
    return number && std::isfinite(*number * factor) ? std::optional(*number * factor) : std::nullopt;
}

DecimalMark decimal_mark(const Sheet& sheet, std::span<const std::size_t> columns) {
    struct Doubt {
        std::size_t line;
        std::string_view cell;
        char mark;
    };
    std::optional<Doubt> doubt;
    bool bare = false;
    bool padded = false;
    for (const auto& row : sheet.rows) {
        for (const auto column : columns) {
            const auto amount = read_amount(row.cells[column]);
            if (!amount) continue;
            const auto clue = clue_in(*amount);
            if (clue.decimal) return *clue.decimal;
            if (clue.doubtful != 0 && !doubt) doubt = {row.line, row.cells[column], clue.doubtful};
            bare = bare || (clue.doubtful == 0 && amount->digits != "0" && amount->digits.size() <= 3);
            padded = padded || (clue.doubtful != 0 && amount->digits.ends_with('0'));
        }
    }
    if (!doubt || (doubt->mark == ',' && is_written_in_english(sheet))) return DecimalMark::point;
    // What writes 100 with no decimals would not pad 1.2 to 1.200.
    // And a count has none.
    const bool counts =
        std::ranges::all_of(columns, [&](std::size_t column) { return sheet.heading[column].starts_with("Count"); });
    const bool groups = (bare && padded) || (counts && doubt->mark == ',' && sheet.separator == ',');
    const bool usual = doubt->mark == '.' && sheet.separator == ',';
    if (groups && !usual) return doubt->mark == '.' ? DecimalMark::comma : DecimalMark::point;
    if (usual && !groups) return DecimalMark::point;
    throw BadInput(
        fmt::format("line {}: the '{}' in '{}' may mark thousands or decimals; beside 'replay', say which "
                    "sign marks decimals with 'decimal: point' or 'decimal: comma'",
                    doubt->line, doubt->mark, doubt->cell));
}

std::optional<double> time_unit(std::string_view word) {
    static constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
        {{"ms millis milliseconds", 1e-3},
         {"s sec secs second seconds sek sekunde sekunden seconde secondes", 1},
         {"m min mins minute minutes minuten mn", 60},
         {"h hr hrs hour hours std stunde stunden heure heures", 3600},
         {"d day days tag jour", 86'400}});
    const auto* found = std::ranges::find_if(units, [&](const auto& unit) { return is_listed(word, unit.first); });
    return found != units.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<double> period_named(std::string_view text) {
    std::string spelled;
    for (const char letter : text) spelled += letter == '/' ? std::string(" slash ") : std::string(1, letter);
    const auto words = words_of(spelled);
    for (std::size_t at = 0; at < words.size(); ++at) {
        if (is_listed(words[at], "rps qps tps reqps krps kqps")) return 1;
        if (is_listed(words[at], "rpm krpm qpm tpm cpm opm reqpm")) return 60;
        if (is_listed(words[at], "rph hourly")) return 3600;
        // A slash counts only after what is counted, so that a series named for the path /api/h has no unit.
        const bool slash = words[at] == "slash" && at > 0 &&
                           (is_listed(words[at - 1], counted_things) || is_listed(words[at - 1], "1 rate throughput"));
        if ((!slash && !is_listed(words[at], "per pro par je")) || at + 1 == words.size()) continue;
        const auto count = whole_text_as<int>(words[at + 1]);
        const auto unit_at = at + (count ? 2 : 1);
        const auto unit = unit_at < words.size() ? time_unit(words[unit_at]) : std::nullopt;
        if (unit && count != 0) return *unit * count.value_or(1);
    }
    return std::nullopt;
}

}  // namespace peakproof::recorded
