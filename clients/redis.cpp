#include "clients/redis.hpp"

#include <boost/url/parse.hpp>
#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include "support/error.hpp"
#include "support/releaser.hpp"
#include "support/text.hpp"

namespace peakproof::redis {
namespace {

constexpr timeval timeout{.tv_sec = 2};

}  // namespace

Address parse_url(const std::string& url) {
    if (url.starts_with("rediss:")) throw BadInput("Redis over TLS is not supported");
    const auto parsed = boost::urls::parse_uri(url);
    // A lone word before the @ may be a password, and a bare / or # in one spills it into the path.
    if (!parsed || parsed->scheme() != "redis" || parsed->host().empty() ||
        parsed->has_userinfo() != parsed->has_password() || parsed->has_query() || parsed->has_fragment() ||
        parsed->path().contains('@') || (parsed->has_port() && parsed->port_number() == 0)) {
        throw BadInput(
            "expected a Redis URL such as redis://host:6379 or redis://:password@host, with any @, / or % in the "
            "password percent-encoded");
    }
    Address address{.host = parsed->host_address(), .user = parsed->user(), .password = parsed->password()};
    if (parsed->has_port()) address.port = parsed->port_number();
    return address;
}

Connection::Connection(const Address& address)
    : host_(address.host), context_(redisConnectWithTimeout(address.host.c_str(), address.port, timeout), redisFree) {
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK)
        throw std::runtime_error(fmt::format("cannot reach Redis at {}: {}", host_, context_->errstr));
    if (address.password.empty()) return;
    text_of(address.user.empty()
                ? redisCommand(context_.get(), "AUTH %s", address.password.c_str())
                : redisCommand(context_.get(), "AUTH %s %s", address.user.c_str(), address.password.c_str()));
}

std::map<std::string, std::string> Connection::info() {
    std::map<std::string, std::string> fields;
    for (const auto& line : split(text_of(redisCommand(context_.get(), "INFO")), '\n')) {
        if (const auto colon = line.find(':'); colon != std::string::npos)
            fields[line.substr(0, colon)] = trim(line.substr(colon + 1));
    }
    return fields;
}

std::string Connection::text_of(void* answer) const {
    const Owned<redisReply, freeReplyObject> reply(static_cast<redisReply*>(answer));
    if (!reply) throw std::runtime_error(fmt::format("Redis at {} did not answer: {}", host_, context_->errstr));
    std::string text(reply->str, reply->len);
    // An "unknown command" error goes on to quote the arguments, which may be the password.
    if (reply->type == REDIS_REPLY_ERROR)
        throw std::runtime_error(fmt::format("Redis at {} said: {}", host_, text.substr(0, text.find(", with args"))));
    return text;
}

}  // namespace peakproof::redis
