#include "harness/conductor/claim.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "harness/agent/protocol.hpp"

namespace peakproof {
namespace {

constexpr Duration renew_every = 2s;

}  // namespace

Claim::Claim(kube::Client cluster, const std::string& name_space, RunIdentity run, Halt& halt)
    : cluster_(std::move(cluster)), journal_(cluster_, name_space), run_(std::move(run)), halt_(halt) {
    try {
        run_.journal_uid =
            text_at(cluster_.create(kube::namespaced_path("v1", name_space, "configmaps"), journal_manifest(run_)),
                    "/metadata/uid");
    } catch (const kube::ApiError& error) {
        if (error.status != 409) throw;
        if (is_held(cluster_, journal_))
            throw std::runtime_error(fmt::format("another run holds the namespace {}; wait for it to end", name_space));
        throw std::runtime_error(fmt::format(
            "an earlier run left changes behind in the namespace {}; `peakproof recover` takes them back", name_space));
    }
    try {
        // An earlier run's Lease may still be waiting for the garbage collector.
        cluster_.remove(journal_.lease_path());
        cluster_.apply(lease_manifest(run_), name_space);
        renew();
    } catch (...) {
        journal_.close();
        throw;
    }
    heartbeat_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
}

Claim::~Claim() {
    heartbeat_ = {};
    try {
        if (journal_.uid() != run_.journal_uid) return;
        const auto entries = journal_.entries();
        const bool owed = std::ranges::any_of(entries, [](const auto& entry) { return entry.second.conflict.empty(); });
        if (!owed) {
            journal_.close();
            return;
        }
        journal_.abandon();
        halt_.raise(Ending::failed,
                    "a change is not undone yet. The guardian keeps trying; `peakproof recover` waits for it.");
    } catch (const std::exception& error) {
        halt_.raise(Ending::failed,
                    fmt::format("cannot clean up ({}). The guardian will, or else `peakproof recover`.", error.what()));
    }
}

void Claim::renew() {
    const auto now =
        fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
    const auto lease = cluster_.patch(journal_.lease_path(), kube::Patch::merge, {{"spec", {{"renewTime", now}}}});
    if (!text_at(lease, abandoned_pointer).empty()) throw kube::ApiError(404, "the guardian took over");
}

void Claim::keep_renewing(const std::stop_token& stop) {
    for (auto renewed = Clock::now(); sleep_for(renew_every, stop);) {
        try {
            renew();
            renewed = Clock::now();
        } catch (const std::exception& error) {
            const auto* refusal = dynamic_cast<const kube::ApiError*>(&error);
            if ((refusal == nullptr || refusal->status != 404) && since(renewed) < heartbeat_timeout) continue;
            return halt_.raise(Ending::failed, fmt::format("the run lost its hold on the namespace: {}", error.what()));
        }
    }
}

bool is_held(const kube::Client& cluster, const Journal& journal) {
    const auto renewal = [&] {
        return text_at(cluster.find(journal.lease_path()).value_or(nullptr), "/spec/renewTime");
    };
    const auto first = renewal();
    const auto renewed = [&] {
        const auto now = renewal();
        return !now.empty() && now != first;
    };
    return wait_for(renewed, 3 * renew_every, interruption(), 250ms);
}

}  // namespace peakproof
