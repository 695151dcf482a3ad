#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/units.hpp"

namespace peakproof::postgres {

/// Its message never holds a password.
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

using Row = std::vector<std::optional<std::string>>;

struct Login {
    std::string host;
    std::string user;
    std::string database;
};

/// Throws BadInput, without quoting the URL.
Login parse_url(const std::string& url);

/// Whether a login error or a server log line says that no connection slot was free.
bool is_refusal(std::string_view message);

std::string quote_literal(std::string_view text);

/// One autocommit session. No call waits longer than the time-out.
class Connection {
public:
    /// What `instead` gives takes the place of the URL's.
    Connection(const std::string& url, const std::string& application_name, Duration timeout = 5s,
               const Login& instead = {});
    Connection(Connection&&) noexcept;
    Connection& operator=(Connection&&) noexcept;
    ~Connection();

    std::vector<Row> query(const std::string& sql, const std::vector<std::string>& parameters = {});
    /// By column name, with null as empty.
    std::vector<std::map<std::string, std::string>> query_named(const std::string& sql);
    bool alive() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace peakproof::postgres
