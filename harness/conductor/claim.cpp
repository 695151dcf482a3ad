#include "harness/conductor/claim.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/agent/protocol.hpp"

namespace peakproof {
namespace {

constexpr Duration renew_every = 2s;
/// Leaves time to try again, on another connection, before the guardian takes over.
constexpr Duration longest_renewal = heartbeat_timeout / 3;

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
    journal_ = Journal(cluster_, name_space, run_.journal_uid);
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
        std::vector<std::string> owed;
        for (const auto& [key, undo] : journal_.entries()) {
            if (undo.conflict.empty())
                owed.push_back(undo.setting ? fmt::format("{} (by hand: {})", undo.what, undo.setting->restore)
                                            : undo.what);
        }
        if (owed.empty()) {
            journal_.close();
            return;
        }
        journal_.abandon();
        const auto message = fmt::format(
            "not undone yet: {}. The guardian keeps trying while its cluster lives; `peakproof recover` waits for it.",
            fmt::join(owed, "; "));
        // Printed too, since an earlier reason for the halt would hide it.
        fmt::println(stderr, "Warning: {}", message);
        halt_.raise(Ending::failed, message);
    } catch (const std::exception& error) {
        halt_.raise(Ending::failed,
                    fmt::format("cannot clean up ({}). The guardian will, or else `peakproof recover`.", error.what()));
    }
}

void Claim::renew() {
    const auto now =
        fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
    const json::array operations{json::object{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", run_.id}},
                                 json::object{{"op", "add"}, {"path", "/spec/renewTime"}, {"value", now}}};
    const auto lease =
        cluster_.within(longest_renewal).patch(journal_.lease_path(), kube::Patch::operations, operations);
    if (!text_at(lease, abandoned_pointer).empty()) throw kube::ApiError(404, "the guardian took over");
}

void Claim::keep_renewing(const std::stop_token& stop) {
    for (auto renewed = Clock::now(); sleep_for(renew_every, stop);) {
        try {
            renew();
            renewed = Clock::now();
        } catch (const std::exception& error) {
            const auto* refusal = dynamic_cast<const kube::ApiError*>(&error);
            const bool taken = refusal != nullptr && (refusal->status == 404 || refusal->status == 422);
            if (!taken && since(renewed) < heartbeat_timeout) continue;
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
