#pragma once

#include <span>
#include <vector>

#include "checks/evidence/evidence.hpp"
#include "support/fields.hpp"

namespace peakproof {

/// An SLO's `warm_up` key: the start of a load, which it leaves out.
class WarmUp {
public:
    struct Parts {
        std::span<const LoadSecond> left_out, judged;
        Duration ends{};
    };

    void describe(Fields& fields);
    /// `seconds` may be those of one tag. The warm-up counts from the first request of the whole load.
    Parts split(Evidence& evidence, const std::string& load, std::span<const LoadSecond> seconds) const;
    /// Why what is left cannot earn a pass. Always set if nothing is left.
    std::optional<Doubt> doubt(const Evidence& evidence, const Parts& parts, Duration window) const;
    std::vector<NotShown> not_shown(const Parts& parts) const;

private:
    Duration length_{};
};

}  // namespace peakproof
