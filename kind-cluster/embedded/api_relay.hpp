#pragma once

#include "support/descriptor.hpp"

namespace peakproof::lab {

/// The cluster's one door. A socket stays in the network namespace where it was made, so this one listens on the
/// host's loopback while the process that serves it lives inside the cluster. TLS passes through untouched.
class ApiRelay {
public:
    ApiRelay();

    int port() const;

    /// From now on, passes each connection to this port on the loopback of the caller's own namespace.
    void serve_in_background(int target_port) const;

private:
    Descriptor listener_;
};

}  // namespace peakproof::lab
