#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace peakproof {

inline constexpr std::string_view redacted = "redacted";

/// Whether a setting or variable of this name would hold a secret.
bool looks_secret(std::string_view name);

/// True, false, a number with a unit, or a number of at most three significant digits: too little to be a secret.
bool is_plain_figure(std::string_view text);

/// Values that must reach no output. Any thread may add or blank out.
class Secrets {
public:
    /// A value that is known to be secret. If it is a plain word, longer words that hold it are spared.
    void add(std::string_view value);
    /// The credentials inside a setting's value, and all of it if its name looks secret.
    void add_setting(std::string_view name, const std::string& value);
    /// Text that may hold a secret anywhere. Its ordinary words are spared, unless a secret-looking name precedes them,
    /// and so are the words of `shown`, which takes its place.
    void add_withheld(std::string_view text, std::string_view shown = {});
    /// Text that is also an identity, as a query is of its observer. `stand_in` takes its place everywhere.
    void add_alias(const std::string& text, const std::string& stand_in);

    std::string with_aliases(std::string text) const;
    std::string blank_out(std::string text) const;

private:
    mutable std::mutex mutex_;
    std::set<std::string> values_;
    std::set<std::string, std::less<>> words_;  ///< Looked up word by word, as a file of data may bring a million.
    std::map<std::string, std::string> aliases_;
};

/// Removes the logins of URLs, and the value of each secret-looking `name=value` of a query or connection string.
std::string without_credentials(std::string text, Secrets* found = nullptr);

}  // namespace peakproof
