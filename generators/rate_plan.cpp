#include "generators/rate_plan.hpp"

#include <algorithm>

namespace peakproof {
namespace {

BOOST_DEFINE_ENUM_CLASS(Until, faults_done)

}  // namespace

void Stage::describe(Fields& fields) {
    std::optional<Until> until;
    fields.optional("hold", hold, "A steady rate, such as 50/s.");
    fields.optional("ramp_to", ramp_to, "The rate to reach in a straight line from the stage before, or from zero.");
    fields.optional("for", length, "How long the stage lasts.");
    fields.optional("until", until, "In place of 'for', on a last stage that holds: go on until the faults are over.");
    fields.demand(hold.has_value() != ramp_to.has_value(), "", "a stage needs one of 'hold' and 'ramp_to'");
    fields.demand(length.has_value() != until.has_value(), "", "a stage needs one of 'for' and 'until'");
    fields.demand(!until || !ramp_to, "until", "a ramp needs a length; use 'for'");
    fields.demand(length != Duration{}, "for", "must be longer than zero");
}

void Burst::describe(Fields& fields) {
    fields.required("at", at, "When the burst begins, from the start of the load.");
    fields.required("messages", messages, "How many requests or messages it adds.");
    fields.optional("over", over, "The time to spread them over. By default all are due at once.");
    fields.demand(messages > 0 && messages <= 1'000'000'000, "messages", "must be from 1 to 1,000,000,000");
}

void RatePlan::describe(Fields& fields) {
    fields.optional("rate", stages, "Stages that run one after another.");
    fields.optional("bursts", bursts, "Extra requests or messages, on top of the rate.");
    const auto sends = [](const Stage& stage) {
        return stage.hold.or_else([&] { return stage.ramp_to; }).value_or(Rate{}).per_second > 0;
    };
    fields.demand(!bursts.empty() || std::ranges::any_of(stages, sends), "rate",
                  "nothing would be sent; give a 'rate' above zero, or 'bursts'");
    const auto open = std::ranges::find_if(stages, [](const Stage& stage) { return !stage.length; });
    fields.demand(stages.end() - open <= 1, "rate", "only the last stage may say 'until'");
}

bool RatePlan::open_ended() const {
    return !stages.empty() && !stages.back().length;
}

Duration RatePlan::fixed_length() const {
    Duration end{};
    for (const auto& stage : stages) end += stage.length.value_or(Duration{});
    for (const auto& burst : bursts) end = std::max(end, burst.at + burst.over);
    return end;
}

}  // namespace peakproof
