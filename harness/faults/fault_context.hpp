#pragma once

#include <functional>
#include <stop_token>

#include "harness/agent/remote.hpp"
#include "harness/scenario/scenario.hpp"
#include "harness/undo/undo.hpp"

namespace peakproof {

struct Gateway {
    PodLine line;
    Undo::Object diversion;           ///< What sends the Service's traffic to it.
    bool clients_were_first = false;  ///< So some may still go round it.
};

/// What the conductor lends to every fault.
struct FaultTools {
    const Scenario& scenario;
    kube::Client cluster;
    std::string name_space;
    RunLog& log;
    std::stop_token stop;
    std::function<Gateway(const std::string& service)> gateway;
    RunSql sql;  ///< As the database's admin.
    std::function<void(const Undo&)> store;
    std::function<std::vector<std::string>(const std::string& fault)> undo;  ///< Returns conflicts.
};

/// One firing of one fault. Whatever `Fault::inject` throws is recorded as the reason that it missed.
class FaultContext : public FaultTools {
public:
    FaultContext(const FaultTools& tools, const FaultEntry& entry) : FaultTools(tools), entry_(entry) {}

    /// Injects the fault and takes it back. Returns whether it was applied at all.
    bool run();

    /// Call before making the change.
    void store_undo(Undo change);
    /// For what needs no journal, because it also ends by itself when the CLI falls silent.
    void on_revert(std::function<void()> action) { on_revert_ = std::move(action); }

    void applied(const std::string& detail);
    void observed(const std::string& detail);

    /// Waits out the fault's `for`, calling `verify` each second and at the end.
    void hold(const std::function<void()>& verify) const;

    /// Runs the stored undos now. Otherwise that happens when `inject` ends.
    void revert();

    std::string path(std::string_view api_version, std::string_view rest) const {
        return kube::namespaced_path(api_version, name_space, rest);
    }
    std::string workload_path(const std::string& workload) const;

private:
    void note(FaultStage stage, const std::string& detail) { log.record(FaultEvent{entry_.name, stage, detail}); }

    const FaultEntry& entry_;
    std::function<void()> on_revert_;
    bool stored_ = false;
    bool applied_ = false;
    bool conflicted_ = false;
};

}  // namespace peakproof
