#pragma once

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "checks/check_types.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/patch/patch.hpp"
#include "support/text.hpp"

namespace peakproof::patch::test {

inline const Catalogue& catalogue() {
    static const Catalogue all{check_types(), fault_types()};
    return all;
}

inline ObjectRef deployment(const std::string& name = "api") {
    return {"Deployment", "", name};
}

inline Change value(Setting setting, const std::string& to, const std::string& workload = "api") {
    return NewValue{deployment(workload), "", setting, "", to};
}

/// `to` is YAML.
inline Change field(Part part, const std::string& path, const std::string& to, const std::string& workload = "api") {
    const auto documents = yaml::parse(to, "test");
    return NewField{deployment(workload), "", part, split(path, '.'), documents.empty() ? yaml::Node() : documents[0]};
}

inline Change budget(const std::string& workload = "api") {
    const auto text = fmt::format(
        "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {}}}, "
        "spec: {{maxUnavailable: 1, selector: {{matchLabels: {{app: api}}}}}}}}",
        workload);
    return NewObject{deployment(workload), yaml::parse(text, "test").at(0)};
}

/// A patch's files and changed lines, without their context, and then why each change that is not in it is not.
inline std::string outline(const Patch& patch, const fs::path& folder) {
    std::string text;
    for (const auto& line : split(unified_diff(patch.files, folder), '\n')) {
        if (line.starts_with("+++ ")) {
            text += line.substr(6) + "\n";
        } else if (line.starts_with('+') || (line.starts_with('-') && !line.starts_with("--- "))) {
            text += line + "\n";
        }
    }
    for (const auto& placement : patch.placements) {
        CHECK(placement.at.has_value() == placement.why_not.empty());
        if (!placement.at) text += placement.why_not + "\n";
    }
    for (const auto root = folder.string() + "/"; text.contains(root);) text.erase(text.find(root), root.size());
    return "\n" + text;
}

struct Repository {
    void write(const std::string& name, const std::string& text) const {
        fs::create_directories((folder.path() / name).parent_path());
        write_file(folder.path() / name, text);
    }

    /// `keys` begin at the scenario's first line.
    void scenario(const std::string& keys) const {
        write("scenario.yaml", keys + R"(
name: patched
load: {users: {http: {url: "http://api/"}, rate: [{hold: 3/s, for: 5s}]}}
checks: [{http_slo: {load: users, p99: 1s}}]
)");
    }

    std::string operator()(const std::vector<Change>& changes) {
        patch = make_patch(request, catalogue(), changes);
        return outline(patch, folder.path());
    }

    TemporaryDirectory folder;
    ScenarioRequest request{folder.path()};
    Patch patch;
};

inline constexpr auto api_manifest = R"(# The API.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3  # For the peak.
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: api:3
          command: [gunicorn, -w3]
          env:
            - name: DATABASE_URL
              value: postgres://db/shop
            - name: DB_POOL_SIZE
              value: '3'
          readinessProbe:
            httpGet: {path: /ready, port: 80}
          resources:
            requests: {cpu: 200m}
)";

inline constexpr auto api_autoscaler = R"(apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: api
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 3
  maxReplicas: 9
  metrics:
    - type: External
      external:
        metric: {name: lag}
        target:
          type: Value
          value: "3"
)";

}  // namespace peakproof::patch::test
