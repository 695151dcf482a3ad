#include <fmt/format.h>

#include "harness/faults/hold_capacity.hpp"
#include "support/quantity.hpp"

namespace peakproof {
namespace {

class FillRedis : public Fault {
public:
    void describe(Fields& fields) override {
        fields.required("redis", redis_, "A server whose login may write. What it evicts does not come back.", "redis");
        fields.required("bytes", size_, "How much to write, as a quantity such as 64Mi.");
        fields.demand(parse_quantity(size_) >= 1 && parse_quantity(size_) <= 0x1p32, "bytes",
                      "expected a quantity of at most 4Gi, such as 64Mi");
    }

    std::optional<FaultTarget> target() const override { return FaultTarget{ObjectRef::redis(redis_), "memory"}; }
    std::string change() const override { return fmt::format("write {} to {}, under keys that expire", size_, redis_); }

    void inject(FaultContext& context) const override {
        const auto held =
            hold_capacity(context, "fill-redis", {redis_, static_cast<std::int64_t>(*parse_quantity(size_))}, change());
        if (held == 0) throw std::runtime_error("that was too little to press the server, or it was already full");
        context.observed(fmt::format("the server took {} bytes", format_count(held)));
    }

private:
    std::string redis_;
    std::string size_;
};

}  // namespace

std::unique_ptr<Fault> make_fill_redis() {
    return std::make_unique<FillRedis>();
}

}  // namespace peakproof
