#include "kind-cluster/embedded/embedded_fence.hpp"

#include <fstream>
#include <future>

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "kind-cluster/embedded/layout.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"

namespace peakproof::lab {
namespace {

// That of the node's containerd, which its socket names.
Descriptor network_of(const fs::path& node_folder) {
    const auto action = "cannot reach " + node_folder.filename().string();
    const Descriptor folder(checked(::open(node_folder.c_str(), O_PATH | O_CLOEXEC), action));
    const Descriptor socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), action));
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format("/proc/self/fd/{}/containerd.sock", folder.get()).copy(address.sun_path, sizeof address.sun_path - 1);
    checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), action);
    ucred peer{};
    socklen_t size = sizeof peer;
    checked(::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), action);
    return Descriptor(checked(::open(fmt::format("/proc/{}/ns/net", peer.pid).c_str(), O_RDONLY | O_CLOEXEC), action));
}

class EmbeddedFence : public Fence {
public:
    explicit EmbeddedFence(ClusterHome home) : home_(std::move(home)) {
        std::error_code not_yet;
        if (const auto size = fs::file_size(dns_log(), not_yet); !not_yet)
            read_up_to_ = static_cast<std::streamoff>(size);
    }

    bool has_way_out() const override { return false; }
    std::map<std::string, Addresses> resolve(const std::set<std::string>& /*names*/) const override { return {}; }
    void open(const std::string& /*name_space*/, const Addresses& /*addresses*/) const override {}

    std::vector<Attempt> new_lookups() override {
        std::ifstream log(dns_log());
        log.seekg(read_up_to_);
        std::string text(std::istreambuf_iterator<char>(log), {});
        text.resize(text.rfind('\n') + 1);  // The last line may be half written.
        read_up_to_ += std::ssize(text);
        return read_lookups(text);
    }

    std::vector<Attempt> refusals() const override {
        auto command = refusals_command();
        command.front() = tool(command.front());
        std::vector<Attempt> attempts;
        for (int node = 1; node <= home_.shape.nodes; ++node) {
            const auto network = network_of(home_.folder() / layout::node_name(node));
            // Only this short-lived thread, and the program that it starts, join the node's network.
            auto listing = std::async(std::launch::async, [&] {
                checked(::setns(network.get(), CLONE_NEWNET), "cannot join the network of a node");
                return output_of({command});
            });
            attempts.append_range(read_refusals(listing.get(), since(made_)));
        }
        return attempts;
    }

private:
    fs::path dns_log() const { return home_.folder() / "log/coredns.log"; }

    ClusterHome home_;
    Clock::time_point made_ = Clock::now();
    std::streamoff read_up_to_ = 0;
};

}  // namespace

void raise_embedded_fence() {
    output_of({.arguments = {"nft", "-f", "-"},
               .input = fence_rules({layout::pod_range, layout::node_range}, layout::service_range)});
}

std::unique_ptr<Fence> embedded_fence(const ClusterHome& home) {
    return std::make_unique<EmbeddedFence>(home);
}

}  // namespace peakproof::lab
