#include <fmt/ranges.h>

#include "harness/kube/client.hpp"
#include "kind-cluster/container_engine.hpp"
#include "kind-cluster/driver.hpp"
#include "kind-cluster/kind/kind_config.hpp"
#include "kind-cluster/kind/kind_fence.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {
namespace {

// Built for kind 0.31, and the same Kubernetes as the embedded cluster.
constexpr const char* stock_node_image =
    "kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48";

bool has_faults_to_undo(const kube::Client& client) try {
    const auto journals =
        client.list("/api/v1/configmaps?labelSelector=" + http::url_encode("peakproof.dev/role=journal"));
    return std::ranges::any_of(journals.items, [](const auto& journal) { return !texts_at(journal, "/data").empty(); });
} catch (const std::runtime_error&) {
    return false;  // Without its API server, no guardian can act.
}

class KindDriver : public Driver {
public:
    explicit KindDriver(ClusterHome home) : home_(std::move(home)) {}

    void host(const std::function<bool()>& wanted) override {
        const auto config = home_.folder() / "kind.json";
        write_file(config, pretty(kind_config(home_.shape)));
        const auto image = environment_value("PEAKPROOF_KIND_NODE_IMAGE").value_or(stock_node_image);
        // --retain leaves the nodes of a failed start, for their logs.
        kind({"create", "cluster", "--config", config, "--image", image, "--retain"});
        write_file(home_.kubeconfig(), kind({"get", "kubeconfig"}), Access::owner_only);
        while (wanted()) sleep_for(100ms, interruption());
    }

    void prepare_nodes(const std::function<void()>& require_running) override { await_dns(require_running); }

    void raise_fence() override {
        await_dns([] {});  // An older peakproof may have made the cluster.
        raise_kind_fence(engine(), client());
    }

    std::unique_ptr<Fence> fence() const override { return kind_fence(engine(), client()); }

    void save_logs(const fs::path& folder) override { kind({"export", "logs", folder}); }

    // A fault may be on an allowed database, which outlives the nodes. Its guardian must finish first.
    void demolish() override {
        if (fs::exists(home_.kubeconfig())) {
            wait_for([api = client()] { return !has_faults_to_undo(api); }, 3min, {}, 500ms);
        }
        kind({"delete", "cluster"});
    }

    void load(const Image& image) override {
        const TemporaryDirectory work(home_.folder());
        write_archive(image, work.path() / "image.tar");
        load_archive(work.path() / "image.tar");
    }

    void load_archive(const fs::path& archive) override {
        kind({"load", "image-archive", archive, "--nodes", fmt::to_string(fmt::join(workers(), ","))});
    }

    void tag(const std::string& held, const std::string& name) override {
        for (const auto& worker : workers())
            engine().exec(worker, {"ctr", "--namespace", "k8s.io", "images", "tag", "--force", held, name});
    }

    // Through the engine: it has the user's logins, and keeps the image for the next cluster.
    void pull(const std::string& image) override {
        // An archive cannot name an image by digest, so the nodes pull those themselves.
        if (image.contains('@')) return;
        engine().pull(image);
        const TemporaryDirectory work(home_.folder());
        engine().save(image, work.path() / "image.tar");
        load_archive(work.path() / "image.tar");
    }

    bool signs_kubelet_certificates() const override { return false; }

private:
    kube::Client client() const { return kube::Client(kube::read_kubeconfig(home_.kubeconfig())); }

    void await_dns(const std::function<void()>& require_running) const {
        const auto api = client();
        log_lookups(api);
        const auto resolving = [&] {
            require_running();
            return logs_lookups(api);
        };
        if (!wait_for(resolving, 5min, interruption(), 250ms)) throw std::runtime_error("CoreDNS did not become ready");
    }

    std::vector<std::string> workers() const {
        std::vector names{home_.name + "-worker"};
        for (int number = 2; number <= home_.shape.nodes; ++number)
            names.push_back(fmt::format("{}-worker{}", home_.name, number));
        return names;
    }

    const ContainerEngine& engine() const {
        if (!engine_) throw std::runtime_error("no container engine answers");
        return *engine_;
    }

    // kind edits whichever kubeconfig is current, so it always gets one of its own.
    std::string kind(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), tool("kind"));
        arguments.insert(arguments.end(), {"--name", home_.name});
        return output_of({.arguments = std::move(arguments),
                          .environment = {{"KUBECONFIG", home_.folder() / "kind-kubeconfig"},
                                          {"KIND_EXPERIMENTAL_PROVIDER", engine().name()}},
                          .timeout = 25min});
    }

    ClusterHome home_;
    std::optional<ContainerEngine> engine_ = ContainerEngine::find();
};

}  // namespace

std::unique_ptr<Driver> kind_driver(const ClusterHome& home) {
    return std::make_unique<KindDriver>(home);
}

}  // namespace peakproof::lab
