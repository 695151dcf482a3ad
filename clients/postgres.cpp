#include "clients/postgres.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>
#include <poll.h>

#include "support/error.hpp"
#include "support/releaser.hpp"
#include "support/text.hpp"

namespace peakproof::postgres {
namespace {

using Result = Owned<PGresult, PQclear>;

std::string one_line(const char* message) {
    std::vector<std::string> lines;
    for (const auto& line : split(message, '\n')) {
        if (!trim(line).empty() && !line.starts_with("LOCATION:")) lines.emplace_back(trim(line));
    }
    return fmt::to_string(fmt::join(lines, " "));
}

std::vector<Row> rows_of(const PGresult* result) {
    std::vector<Row> rows;
    for (int row = 0; row < PQntuples(result); ++row) {
        auto& cells = rows.emplace_back();
        for (int column = 0; column < PQnfields(result); ++column) {
            auto& cell = cells.emplace_back();
            if (PQgetisnull(result, row, column) == 0) cell = PQgetvalue(result, row, column);
        }
    }
    return rows;
}

}  // namespace

Login parse_url(const std::string& url) {
    const Owned<PQconninfoOption, PQconninfoFree> parsed(PQconninfoParse(url.c_str(), nullptr));
    std::map<std::string, std::string> values;
    for (const auto* option = parsed.get(); option != nullptr && option->keyword != nullptr; ++option) {
        if (option->val != nullptr) values[option->keyword] = option->val;
    }
    // A bare @ or / in a password spills the rest of it into these, which libpq's errors would quote.
    const bool spilled = values["host"].find('@', 1) != std::string::npos || values["dbname"].contains('@') ||
                         values["port"].find_first_not_of("0123456789,") != std::string::npos;
    if (!parsed || spilled || trim(url).empty()) {
        throw BadInput(
            "expected a PostgreSQL URL such as postgres://user:password@host:5432/database, "
            "with any @, / or % in the password percent-encoded");
    }
    return {values["hostaddr"].empty() ? values["host"] : values["hostaddr"], values["user"],
            values["dbname"].empty() ? values["user"] : values["dbname"]};
}

std::string quote_literal(std::string_view text) {
    std::string quoted = "E'";
    for (const char letter : text) quoted.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
    return quoted + "'";
}

bool is_refusal(std::string_view message) {
    // The SQLSTATE, which login errors carry here, holds in any language.
    constexpr std::array signs{":  53300: ", "sorry, too many clients already",
                               "remaining connection slots are reserved", "too many connections for ",
                               "no more connections allowed"};
    return std::ranges::any_of(signs, [&](const char* sign) { return message.contains(sign); });
}

struct Connection::State {
    Owned<PGconn, PQfinish> session;
    Duration timeout;

    [[noreturn]] void abandon(const std::string& reason) {
        session.reset();
        throw Error(reason);
    }

    void require(bool succeeded) {
        if (!succeeded) abandon(one_line(PQerrorMessage(session.get())));
    }

    void await(short events, Clock::time_point deadline) {
        pollfd socket{PQsocket(session.get()), events, 0};
        while (Clock::now() < deadline) {
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
            if (::poll(&socket, 1, static_cast<int>(std::clamp(left, 0ms, 60'000ms).count())) > 0) return;
        }
        abandon(
            fmt::format("PostgreSQL at {} did not answer within {}", PQhost(session.get()), format_duration(timeout)));
    }

    void log_in() {
        const auto deadline = Clock::now() + timeout;
        require(PQstatus(session.get()) != CONNECTION_BAD);
        PQsetNoticeProcessor(session.get(), [](void*, const char*) {}, nullptr);
        PQsetErrorVerbosity(session.get(), PQERRORS_VERBOSE);
        for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK; step = PQconnectPoll(session.get())) {
            require(step != PGRES_POLLING_FAILED);
            await(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline);
        }
        PQsetErrorVerbosity(session.get(), PQERRORS_TERSE);
        PQsetnonblocking(session.get(), 1);
    }

    void send(const std::string& sql, const std::vector<std::string>& parameters, Clock::time_point deadline) {
        std::vector<const char*> values(parameters.size());
        std::ranges::transform(parameters, values.begin(), &std::string::c_str);
        require((values.empty() ? PQsendQuery(session.get(), sql.c_str())
                                : PQsendQueryParams(session.get(), sql.c_str(), static_cast<int>(values.size()),
                                                    nullptr, values.data(), nullptr, nullptr, 0)) == 1);
        while (PQflush(session.get()) != 0) {
            await(POLLIN | POLLOUT, deadline);
            require(PQconsumeInput(session.get()) == 1);
        }
    }

    Result execute(const std::string& sql, const std::vector<std::string>& parameters) {
        if (!session) throw Error("the connection to PostgreSQL is closed");
        const auto deadline = Clock::now() + timeout;
        send(sql, parameters, deadline);
        auto result = receive(deadline);
        if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
            throw Error(one_line(PQresultErrorMessage(result.get())));
        return result;
    }

    /// The last result: an error ends a string of statements.
    Result receive(Clock::time_point deadline) {
        Result last;
        while (true) {
            while (PQisBusy(session.get()) != 0) {
                await(POLLIN, deadline);
                require(PQconsumeInput(session.get()) == 1);
            }
            Result next(PQgetResult(session.get()));
            if (!next) return last;
            const auto status = PQresultStatus(next.get());
            if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) abandon("COPY is not supported");
            last = std::move(next);
        }
    }
};

Connection::Connection(const std::string& url, const std::string& application_name, Duration timeout,
                       const Login& instead)
    : state_(std::make_unique<State>(nullptr, timeout)) {
    parse_url(url);
    // libpq expands only the first dbname, and skips an empty value.
    const std::array<const char*, 6> keys{"dbname", "dbname", "host", "application_name", "client_encoding", nullptr};
    const std::array<const char*, 6> values{
        url.c_str(), instead.database.c_str(), instead.host.c_str(), application_name.c_str(), "UTF8", nullptr};
    state_->session.reset(PQconnectStartParams(keys.data(), values.data(), 1));
    state_->log_in();
}

Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

std::vector<Row> Connection::query(const std::string& sql, const std::vector<std::string>& parameters) {
    return rows_of(state_->execute(sql, parameters).get());
}

std::vector<std::map<std::string, std::string>> Connection::query_named(const std::string& sql) {
    const auto result = state_->execute(sql, {});
    std::vector<std::map<std::string, std::string>> rows;
    for (const auto& cells : rows_of(result.get())) {
        auto& row = rows.emplace_back();
        for (const auto& cell : cells)
            row.emplace(PQfname(result.get(), static_cast<int>(&cell - cells.data())), cell.value_or(""));
    }
    return rows;
}

bool Connection::alive() const {
    // A server that ends a session sends its reason first, so only a second read meets the end.
    auto* session = state_->session.get();
    PQconsumeInput(session);
    return PQconsumeInput(session) == 1 && PQstatus(session) == CONNECTION_OK;
}

}  // namespace peakproof::postgres
