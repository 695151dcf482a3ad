#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/http_message.hpp"

namespace peakproof::http {

using Header = std::pair<std::string, std::string>;

/// One request and what has come back of its answer.
struct Exchange {
    static constexpr std::size_t longest_kept_body = 1 << 20;
    static constexpr std::size_t most_kept_headers = 100;

    std::string_view method;
    std::string target;
    std::vector<Header> headers;
    std::string body;
    std::span<const std::string> wanted_headers;
    std::string_view wanted_text;  ///< To look for in the body, however long.
    bool wants_body = false;

    int status = 0;
    std::vector<Header> kept_headers;  ///< Named as in `wanted_headers`.
    std::string kept_body;
    std::string text_search;  ///< The end of the body so far, where a match might begin.
    bool found_text = false;
    std::int32_t stream = 0;

    bool states_length() const { return !body.empty() || method == "POST" || method == "PUT" || method == "PATCH"; }

    void begin_answer(int code) {
        status = code;
        kept_headers.clear();
        kept_body.clear();
        text_search.clear();
        found_text = wanted_text.empty();
    }

    void take_header(std::string_view name, std::string_view value) {
        for (const auto& wanted : wanted_headers) {
            if (same_name(name, wanted) && kept_headers.size() < most_kept_headers)
                kept_headers.emplace_back(wanted, value);
        }
    }

    void take_body(std::string_view bytes) {
        if (wants_body) kept_body += bytes.substr(0, longest_kept_body - kept_body.size());
        if (found_text) return;
        found_text = text_search.append(bytes).contains(wanted_text);
        text_search.erase(0, text_search.size() - std::min(text_search.size(), wanted_text.size()));
    }

    const std::string* kept_header(std::string_view name) const {
        for (const auto& [kept_name, value] : kept_headers) {
            if (same_name(kept_name, name)) return &value;
        }
        return nullptr;
    }
};

}  // namespace peakproof::http
