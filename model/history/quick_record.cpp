#include "model/history/quick_record.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <boost/mp11/algorithm.hpp>

#include "model/history/record_json.hpp"

namespace peakproof {
namespace {

using FrequentEvents = boost::mp11::mp_list<LoadWindow, PodTraffic, ConnectionsChanged, LagSample, Coverage, HostSample,
                                            QueryCount, ContainerUsage, PodSockets>;

/// Each call takes something off the front of the text, and returns false if that is not there.
class LineCursor {
public:
    explicit LineCursor(std::string_view text) : rest_(text) {}

    bool at_end() const { return rest_.empty(); }

    bool skip(std::string_view expected) {
        if (!rest_.starts_with(expected)) return false;
        rest_.remove_prefix(expected.size());
        return true;
    }

    /// One with an escape is left to the full parser.
    bool take(std::string_view& text) {
        if (!skip("\"")) return false;
        text = before([](unsigned char letter) { return letter == '"' || letter == '\\' || letter < ' '; });
        return skip("\"");
    }

    bool take(std::string& text) {
        std::string_view seen;
        if (!take(seen)) return false;
        text = seen;
        return true;
    }

    bool take(bool& truth) {
        truth = skip("true");
        return truth || skip("false");
    }

    template <std::integral Number>
    bool take(Number& number) {
        if (skip("0")) return (number = 0) == 0;  // Any digit after it then fails, as in JSON.
        if (rest_.starts_with("-0")) return false;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        return error == std::errc() && is_possible_figure(number);
    }

    bool take(Duration& length) {
        std::int64_t count = 0;
        if (!take(count)) return false;
        length = Duration(count);
        return true;
    }

    /// By the full parser, so that both round alike.
    bool take(double& number) {
        std::error_code not_json;
        const auto value = json::parse(before([](char letter) { return letter == ',' || letter == '}'; }), not_json);
        if (value.is_double()) number = value.get_double();
        return value.is_double();
    }

    template <NamedEnum Enum>
    bool take(Enum& value) {
        std::string name;
        return take(name) && boost::describe::enum_from_string(name.c_str(), value);
    }

    bool take(Histogram& histogram) {
        const auto end = rest_.find(']');
        if (!rest_.starts_with('[') || end == std::string_view::npos) return false;
        try {
            histogram = Histogram::from_json(json::string(rest_.substr(1, end - 1)));
        } catch (const std::runtime_error&) {
            return false;
        }
        rest_.remove_prefix(end + 1);
        return true;
    }

    template <class T>
    bool take(std::optional<T>& maybe) {
        return skip("null") || take(maybe.emplace());
    }

    template <class T>
    bool take(std::vector<T>& items) {
        if (!skip("[")) return false;
        while (!skip("]")) {
            if ((!items.empty() && !skip(",")) || !take(items.emplace_back())) return false;
        }
        items.shrink_to_fit();
        return true;
    }

    template <class T>
    bool take(std::map<std::string, T>& members) {
        if (!skip("{")) return false;
        for (std::string key; !skip("}");) {
            if ((!members.empty() && !skip(",")) || !take(key) || !skip(":") || members.contains(key) ||
                !take(members[key]))
                return false;
        }
        return true;
    }

    /// The last fields may be missing, as in a history from before they were added.
    template <class Struct>
        requires std::is_aggregate_v<Struct>
    bool take(Struct& whole) {
        bool sound = skip("{");
        bool is_first = true;
        boost::pfr::for_each_field_with_name(whole, [&](std::string_view name, auto& field) {
            if (!sound || rest_.starts_with('}')) return;
            sound = skip(std::exchange(is_first, false) ? "\"" : ",\"") && skip(name) && skip("\":") && take(field);
        });
        return sound && skip("}");
    }

private:
    std::string_view before(const auto& ends_it) {
        const std::string_view taken(rest_.begin(), std::ranges::find_if(rest_, ends_it));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string_view rest_;
};

}  // namespace

std::optional<Record> quick_record(std::string_view line) {
    LineCursor cursor(line);
    std::optional<Record> record(std::in_place);
    std::string_view type;
    bool sound = false;
    if (cursor.skip(R"({"at":)") && cursor.take(record->at) && cursor.skip(R"(,"source":)") &&
        cursor.take(record->source) && cursor.skip(R"(,"seq":)") && cursor.take(record->sequence) &&
        cursor.skip(R"(,"type":)") && cursor.take(type) && cursor.skip(R"(,"data":)")) {
        using namespace boost::mp11;
        mp_for_each<mp_transform<mp_identity, FrequentEvents>>([&]<class T>(mp_identity<T>) {
            if (type == event_name(mp_find<Event, T>::value)) sound = cursor.take(record->event.emplace<T>());
        });
    }
    if (!sound || !cursor.skip("}") || !cursor.at_end()) record.reset();
    return record;
}

}  // namespace peakproof
