#pragma once

#include "generators/http/protocol.hpp"
#include "generators/refreshed.hpp"
#include "model/load/http_load.hpp"
#include "model/load/random.hpp"

namespace peakproof::http {

/// The pause before another try, after `tries` have failed; or nothing, to give up.
std::optional<Duration> retry_pause(const RetryPolicy& policy, std::int64_t tries, Failure failure,
                                    const Exchange& exchange, Random& random);

/// The value of an Authorization header, renewed when half of the token's life has passed.
/// Throws if the first token does not come.
std::unique_ptr<Refreshed<std::string>> keep_bearer_token(const OAuth2& client, const TlsSettings& tls);

}  // namespace peakproof::http
