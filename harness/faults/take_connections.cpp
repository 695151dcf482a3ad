#include <fmt/format.h>

#include "harness/faults/hold_capacity.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class TakeConnections : public Fault {
public:
    void describe(Fields& fields) override {
        fields.required("database", database_, "A database with a canary_url, as whose role it logs in.", "database");
        fields.required("count", count_, "How many slots to take. It takes each as it comes free.");
        fields.demand(count_ >= 1 && count_ <= 10'000, "count", "must be from 1 to 10,000");
    }

    void declare(const Scenario& scenario, Needs& /*needs*/) const override {
        if (scenario.databases.at(database_).canary_url.empty())
            throw BadInput(fmt::format("the database '{}' needs a canary_url", database_));
    }

    std::optional<FaultTarget> target() const override {
        return FaultTarget{ObjectRef::database(database_), "free connections"};
    }
    std::string change() const override {
        return fmt::format("hold {} of {}", counted(count_, "connection"), database_);
    }

    void inject(FaultContext& context) const override {
        const auto held = hold_capacity(context, "take-slots", {database_, count_}, change());
        if (held == 0) throw std::runtime_error("no slot came free to take");
        context.observed(fmt::format("it held {} of {}", format_count(held), counted(count_, "slot")));
    }

private:
    std::string database_;
    std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Fault> make_take_connections() {
    return std::make_unique<TakeConnections>();
}

}  // namespace peakproof
