#include "kind-cluster/lab_cluster.hpp"

#include <future>
#include <ranges>

#include <fmt/ranges.h>

#include "harness/kube/client.hpp"
#include "kind-cluster/container_engine.hpp"
#include "kind-cluster/driver.hpp"
#include "kind-cluster/images/recipes.hpp"
#include "kind-cluster/images/user_archive.hpp"
#include "kind-cluster/metrics_pod.hpp"
#include "kind-cluster/prerequisites.hpp"
#include "kind-cluster/supervisor.hpp"
#include "kind-cluster/tools.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {
namespace {

constexpr std::ptrdiff_t images_at_once = 3;  // Unpacking one keeps only one core busy.

bool takes_pods(const json::value& node) {
    return array_at(node, "/spec/taints").empty() &&
           std::ranges::any_of(array_at(node, "/status/conditions"), [](const auto& condition) {
               return text_at(condition, "/type") == "Ready" && text_at(condition, "/status") == "True";
           });
}

// Empty when nothing is awaited any more.
std::string awaited(const kube::Client& client, std::int64_t nodes) {
    try {
        const auto ready = std::ranges::count_if(client.list("/api/v1/nodes").items, takes_pods);
        if (ready < nodes) return fmt::format("{} of {} Ready", ready, counted(nodes, "node"));
        client.get("/api/v1/namespaces/default/serviceaccounts/default");
        return {};
    } catch (const std::runtime_error& error) {
        return error.what();
    }
}

fs::path program_of(const std::string& image, const ImageSource& source) {
    if (is_jar(source.program) && fs::is_regular_file(source.program)) return source.program;
    if (const auto found = find_program(source.program)) return *found;
    if (const auto found = find_tool(source.program)) return *found;
    throw BadInput(fmt::format("the image {} is made from '{}', but there is no such program", image, source.program));
}

class SupervisedCluster : public LabCluster {
public:
    SupervisedCluster(ClusterHome home, std::unique_ptr<Ownership> ownership, Progress progress)
        : home_(std::move(home)),
          ownership_(std::move(ownership)),
          driver_(driver_for(home_)),
          progress_(std::move(progress)) {}

    void make_ready(const WantedImages& images) {
        try {
            if (ownership_) boot();
            // A node takes images as soon as its containerd runs, which is long before the API server answers.
            loading_ = std::async(std::launch::async, [this, images] { provide_images(images.names, images.sources); });
            provide_own_image();
            await_nodes();
            driver_->raise_fence();
        } catch (const Interrupted&) {
            throw;
        } catch (const std::runtime_error& error) {
            // A supervisor that has ended has saved the logs itself.
            if (ownership_) ownership_->require_running();
            throw std::runtime_error(
                fmt::format("the cluster {} is not ready: {}\n{}", name(), error.what(),
                            ownership_ ? preserve_logs(home_) : "`peakproof cluster down` removes it."));
        }
        install_metrics_pod(client(), {provide_own_image(), home_.shape.metrics_resolution.value_or(15s),
                                       driver_->signs_kubelet_certificates()});
    }

    std::string name() const override { return home_.name; }
    fs::path kubeconfig() const override { return home_.kubeconfig(); }
    void keep() override { home_.keep(); }
    std::unique_ptr<Fence> fence() const override { return driver_->fence(); }
    std::string save_logs() const override { return preserve_logs(home_); }

    std::vector<std::string> differences() const override {
        auto phrases = timing_differences(home_.shape);
        phrases.insert(phrases.begin(), fmt::format("{} on one machine with {}", counted(home_.shape.nodes, "node"),
                                                    counted(std::thread::hardware_concurrency(), "core")));
        return phrases;
    }

    void provide_images(const std::set<std::string>& names,
                        const std::map<std::string, ImageSource>& sources) override {
        for (const auto batch : std::views::chunk(names, images_at_once)) {
            std::vector<std::future<void>> loading;
            for (const auto& image : batch) {
                if (image == own_image_.name) continue;
                progress_("Loading the image " + image);
                loading.push_back(std::async(std::launch::async, [&] { provide_image(image, sources); }));
            }
            for (auto& each : loading) each.get();
        }
    }

    void await_images() override {
        if (loading_.valid()) loading_.get();
    }

    std::string provide_own_image() override {
        if (!has_own_image_) driver_->load(own_image_);
        has_own_image_ = true;
        return own_image_.name;
    }

private:
    void boot() {
        const auto require_running = [&] { ownership_->require_running(); };
        const auto has_kubeconfig = [&] {
            require_running();
            return fs::exists(kubeconfig());
        };
        if (!wait_for(has_kubeconfig, 30min)) throw std::runtime_error("the cluster did not start within 30 minutes");
        driver_->prepare_nodes(require_running);
    }

    kube::Client client() const { return kube::Client(kube::read_kubeconfig(kubeconfig())); }

    void await_nodes() const {
        std::string lacking;
        const auto ready = [&, api = client()] {
            if (ownership_) ownership_->require_running();
            lacking = awaited(api, home_.shape.nodes);
            return lacking.empty();
        };
        if (!wait_for(ready, ownership_ ? 3min : 20s, interruption(), 100ms)) throw std::runtime_error(lacking);
    }

    void provide_image(const std::string& image, const std::map<std::string, ImageSource>& sources) {
        if (const auto source = sources.find(image); source != sources.end()) return load_from(source->second, image);
        if (const auto server = server_image(image)) return driver_->load(*server);
        fetch(image);
    }

    void load_from(const ImageSource& source, const std::string& image) {
        if (source.archive.empty()) return driver_->load(program_image(image, program_of(image, source)));
        const TemporaryDirectory work(home_.folder());
        const auto archive = work.path() / "image.tar";
        load_archive(archive, unpack_user_archive(source.archive, image, archive), image);
    }

    void load_archive(const fs::path& archive, const std::string& held, const std::string& image) {
        driver_->load_archive(archive);
        if (held != full_image_name(image)) driver_->tag(held, full_image_name(image));
    }

    void fetch(const std::string& image) {
        const auto engine = ContainerEngine::find();
        if (const auto held = engine && !image.contains('@') ? engine->held_name(image) : std::nullopt) {
            const TemporaryDirectory work(home_.folder());
            engine->save(*held, work.path() / "image.tar");
            return load_archive(work.path() / "image.tar", *held, image);
        }
        // Whatever Docker Hub has under this name is not ours.
        if (full_image_name(image).starts_with("docker.io/peakproof/")) {
            throw BadInput(fmt::format("the image {} has no source: list it under `images`, or use one of {}", image,
                                       fmt::join(server_image_names(), ", ")));
        }
        try {
            driver_->pull(image);
        } catch (const Interrupted&) {
            throw;
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("the image {} could not be pulled: {}\nPut it in your container engine, or give it a "
                            "program, a jar or an archive under the scenario's `images`.",
                            image, trim(error.what())));
        }
    }

    ClusterHome home_;
    std::unique_ptr<Ownership> ownership_;  ///< Null for a reused cluster.
    std::unique_ptr<Driver> driver_;
    Progress progress_;
    const Image own_image_ = own_image();
    bool has_own_image_ = false;
    std::future<void> loading_;  ///< Last, so that it has ended before the cluster goes.
};

std::optional<ClusterHome> kept_cluster(Provider provider, const ClusterShape& shape) {
    for (const auto& home : running_clusters()) {
        if (home.provider != provider || !home.kept()) continue;
        if (describe_shape(home.shape) == describe_shape(shape)) return home;
        throw BadInput(
            fmt::format("the kept cluster {} has {}, but this needs {}.\n`peakproof cluster down` removes it.",
                        home.name, describe_shape(home.shape), describe_shape(shape)));
    }
    return std::nullopt;
}

}  // namespace
}  // namespace peakproof::lab

namespace peakproof {

std::unique_ptr<LabCluster> obtain_cluster(Provider provider, const ClusterShape& shape, const Progress& progress,
                                           const WantedImages& images) {
    auto home = lab::kept_cluster(provider, shape);
    std::unique_ptr<lab::Ownership> ownership;
    if (home) {
        progress(fmt::format("Reusing the {} cluster {}", name_of(provider), home->name));
    } else {
        lab::require_prerequisites(provider);
        progress(fmt::format("Starting the {} cluster: {}", name_of(provider), lab::describe_shape(shape)));
        ownership = std::make_unique<lab::Ownership>(provider, shape);
        home = ownership->home();
    }
    auto cluster = std::make_unique<lab::SupervisedCluster>(*home, std::move(ownership), progress);
    cluster->make_ready(images);
    return cluster;
}

Provider provider_named(const std::string& name) {
    return name == "auto" ? automatic_provider() : from_json<Provider>(to_json(name));
}

Provider automatic_provider() {
    return lab::ContainerEngine::find() ? Provider::kind : Provider::embedded;
}

}  // namespace peakproof
