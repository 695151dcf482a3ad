#pragma once

// What a name, a value or a path is, as far as its looks can tell.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace peakproof::traffic {

/// By whole words, so that `keyword` and `author` do not.
bool names_secret(std::string_view name);
bool names_id(std::string_view name);
/// A made-up value for a field that would identify a person, as a template that is safe in a URL and in JSON.
std::optional<std::string> stand_in_for(std::string_view name);
inline constexpr std::string_view made_up_email = "user{{n}}@example.com";

bool is_number(std::string_view text);
bool is_uuid(std::string_view text);
bool holds_email(std::string_view text);
bool holds_card_number(std::string_view text);
/// Those that GraphQL, XML or broken JSON gives a value to in place, as in `name: "…"` and `<name>…`.
std::vector<std::string> names_with_values(std::string_view text);
/// Too long and too mixed to be a word or an ordinary id.
bool is_token(std::string_view text);

/// A part of a path that a programmer may have chosen.
bool is_route_word(std::string_view segment);
/// One that so many applications have that it is nobody's name.
bool is_common_word(std::string_view segment);
/// Whether the part after it is likely to name a person or a customer.
bool leads_to_person(std::string_view segment);
/// Whether the part after it is likely to be a token, as in /reset/….
bool leads_to_token(std::string_view segment);
/// The ".json" of "123.json"; empty if it has no ending that a program's answer would.
std::string_view format_ending(std::string_view segment);

bool is_static_asset(std::string_view path);
/// Probes and scrapes, which no user sends.
bool is_monitoring(std::string_view path);
/// It would end the session that all the other requests share.
bool is_logout(std::string_view path);

/// "orders" gives "order".
std::string singular(std::string_view word);

}  // namespace peakproof::traffic
