#pragma once

#include "harness/kube/client.hpp"
#include "kind-cluster/lab_cluster.hpp"
#include "tests/e2e/rehearsal.hpp"

namespace peakproof::e2e {

/// A cluster that outlives each CLI, on which the shop already runs, as a team's own would. Its pool of 20 does not
/// fit at maximum replicas, and its workers drop a fifth of their messages. Runs have only deploy/role.yaml.
class RunningShop {
public:
    static RunningShop& shared();

    /// The arguments of a run. The scenario is given a name, the database `orders` and the brokers.
    Words run_of(const std::string& scenario, const Words& flags = {});
    std::string own_image() const { return cluster_->provide_own_image(); }

    std::string kubectl(Words words) const;
    std::string sql(const std::string& query, const std::string& server = "postgres") const;
    const kube::Client& api() const { return api_; }

    /// The names of the namespace's objects, the specs of those that faults change, and the database's settings.
    json::value snapshot() const;
    /// A snapshot, once the last run's objects are gone.
    json::value settled_snapshot() const;
    /// Fails the test unless the snapshot comes to equal this one.
    void await_snapshot(const json::value& wanted) const;

private:
    RunningShop();
    void limit_to_role();
    std::string limits_of(const std::string& server) const;

    TemporaryDirectory folder_;
    std::unique_ptr<LabCluster> cluster_;
    kube::Client api_;
    int scenarios_ = 0;
};

}  // namespace peakproof::e2e
