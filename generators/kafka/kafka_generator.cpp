#include <algorithm>

#include "generators/generator.hpp"
#include "generators/kafka/numbering.hpp"
#include "generators/kafka/producer.hpp"
#include "generators/pacer.hpp"
#include "generators/window_counter.hpp"

namespace peakproof::kafka {
namespace {

constexpr Duration longest_wait = 20ms;
constexpr int most_sends_per_turn = 1024;

MessageWriter prepared_writer(const KafkaLoad& load, const LoadContext& context) {
    const auto first_id =
        context.numbering != nullptr ? context.numbering->first_id() : first_message_id(context.seed, context.name);
    MessageWriter writer(load, parse_data(load.data),
                         Random(context.seed, context.name + " messages", context.shard.index), first_id);
    writer.write(0);  // The first is slow, and must not make the load late.
    return writer;
}

class Generator {
public:
    Generator(const KafkaLoad& load, const Settings& settings, const RatePlan& plan, const LoadContext& context)
        : load_(load),
          shard_(context.shard),
          numbering_(context.numbering),
          writer_(prepared_writer(load, context)),
          producer_(load, settings, context, writer_.values_last()),
          pacer_(plan, context),
          counter_(context, pacer_.start(), {""}),
          next_number_(context.shard.index) {}

    void run() {
        for (;;) {
            const Duration now = pacer_.tick();
            const bool committing = now >= commit_at_;
            if (committing && outstanding_ == 0) {
                commit();
                continue;
            }
            const bool blocked = committing || !send_due(now);
            counter_.report_until(std::min({now, pacer_.schedule.next(), pacer_.schedule.end()}));
            if (pacer_.finished(now) && outstanding_ == 0 && commit_at_ == never) break;
            // The second rule holds even if a property has switched librdkafka's own time-out off.
            if (pacer_.abandoned(now) || (outstanding_ > 0 && now > last_sent_ + load_.timeout + 5s))
                producer_.give_up();
            if (blocked) {
                pacer_.wait_blocked(longest_wait, [this] { take_reports(longest_wait); });
            } else {
                take_reports(
                    std::max(std::min({pacer_.schedule.next(), commit_at_, now + longest_wait}) - now, Duration{}));
            }
        }
        counter_.finish(pacer_.schedule.end());
    }

private:
    /// Returns false if librdkafka's queue is full.
    bool send_due(Duration now) {
        for (int count = 0; count < most_sends_per_turn && pacer_.schedule.next() <= now; ++count) {
            const Duration due = pacer_.schedule.next();
            if (numbering_ != nullptr) numbering_->schedule(next_number_, pacer_.start() + due);
            const bool too_late = now - due >= load_.timeout || pacer_.abandoned(now);
            if (!too_late && !producer_.send(writer_.write(next_number_), due)) return false;
            pacer_.schedule.pop();
            next_number_ += shard_.count;
            counter_.open({due}, pacer_.lateness.of(now - due));
            if (too_late) {
                if (numbering_ != nullptr) numbering_->doubt_latest();
                settle(due, now, "not_sent");
                continue;
            }
            counter_.sent({due});
            ++outstanding_;
            last_sent_ = now;
            if (load_.commit_every && commit_at_ == never) commit_at_ = now + *load_.commit_every;
        }
        return true;
    }

    void take_reports(Duration longest) {
        const auto reports = producer_.poll(longest);
        const Duration now = pacer_.now();
        outstanding_ -= std::ssize(reports);
        for (const auto& [due, error, contents] : reports) {
            if (!contents.empty()) numbering_->doubt(contents);
            if (error.empty() && load_.commit_every) {
                uncommitted_.push_back(due);
            } else {
                settle(due, now, error);
            }
        }
    }

    void commit() {
        std::string error;
        pacer_.wait_blocked(2 * load_.timeout, [&] { error = producer_.commit(); });
        const Duration now = pacer_.now();
        for (const Duration due : uncommitted_) settle(due, now, error);
        uncommitted_.clear();
        if (numbering_ != nullptr) numbering_->end_transaction(next_number_, error.empty());
        commit_at_ = never;
    }

    void settle(Duration due, Duration now, const std::string& error) {
        if (error.empty()) {
            counter_.succeed({due}, now);
        } else {
            counter_.fail({due}, now, error);
        }
        pacer_.schedule.on_outcome(now);
    }

    const KafkaLoad& load_;
    Shard shard_;
    Numbering* numbering_;
    MessageWriter writer_;
    Producer producer_;
    Pacer pacer_;
    WindowCounter counter_;
    std::int64_t next_number_;
    std::int64_t outstanding_ = 0;
    Duration last_sent_{};
    Duration commit_at_ = never;
    std::vector<Duration> uncommitted_;  ///< Delivered, in the open transaction.
};

}  // namespace
}  // namespace peakproof::kafka

void peakproof::generate_kafka(const KafkaLoad& load, const kafka::Settings& settings, const RatePlan& plan,
                               const LoadContext& context) {
    kafka::Generator(load, settings, plan, context).run();
}
