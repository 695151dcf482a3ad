#pragma once

#include <functional>

#include "model/scenario/gauge_source.hpp"
#include "support/json.hpp"

namespace peakproof {

/// Gives the present value, or throws. It connects on first use. One thread at a time may call.
using GaugeReader = std::move_only_function<double()>;

/// `search_domain` is added to a host name that has no dot.
GaugeReader read_gauge(const GaugeSource& source, const std::string& search_domain = {});

/// The whole answer to an instant query. Throws unless it is a success.
json::value query_prometheus(const std::string& url, const std::string& query);

}  // namespace peakproof
