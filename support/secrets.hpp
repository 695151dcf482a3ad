#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace peakproof {

inline constexpr std::string_view redacted = "redacted";

/// Whether a setting or variable of this name would hold a secret.
bool looks_secret(std::string_view name);

/// Values that must reach no output. Any thread may add or blank out.
class Secrets {
public:
    void add(std::string_view value);
    /// The credentials inside a setting's value, and all of it if its name looks secret.
    void add_setting(std::string_view name, const std::string& value);
    std::string blank_out(std::string text) const;

private:
    mutable std::mutex mutex_;
    std::set<std::string> values_;
};

/// Removes the password of a URL, and the value of each secret-looking `name=value` of a query or connection string.
std::string without_credentials(std::string text, Secrets* found = nullptr);

}  // namespace peakproof
