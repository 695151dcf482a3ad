#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>

#include "support/descriptor.hpp"
#include "tests/fixtures/server_process.hpp"

namespace peakproof::test {

/// Passes TCP connections on to a port on loopback, and fails as a load balancer does.
class Relay {
public:
    explicit Relay(std::uint16_t target) : target_(target) {
        const auto address = loopback(port_);
        checked(::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
        checked(::listen(listener_.get(), SOMAXCONN), "listen");
        acceptor_ = std::jthread([this] {
            while (Descriptor client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
                admit(std::move(client));
        });
    }
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    ~Relay() {
        ::shutdown(listener_.get(), SHUT_RDWR);
        acceptor_.join();
        cut();
    }

    std::uint16_t port() const { return port_; }

    /// Closes every connection, and each new one until `mend`.
    void cut() {
        const std::scoped_lock lock(mutex_);
        is_cut_ = true;
        for (const auto& link : links_) {
            ::shutdown(link.client.get(), SHUT_RDWR);
            ::shutdown(link.server.get(), SHUT_RDWR);
        }
    }

    void mend() {
        const std::scoped_lock lock(mutex_);
        is_cut_ = false;
    }

    /// The connections of the moment stay open, and carry nothing more.
    void silence() {
        const std::scoped_lock lock(mutex_);
        for (auto& link : links_) link.silent = true;
    }

private:
    struct Link {
        Descriptor client;
        Descriptor server = tcp_socket();
        std::atomic<bool> silent = false;
        std::jthread up, down;

        void copy(const Descriptor& from, const Descriptor& to) const {
            std::array<char, 16384> block{};
            for (ssize_t size = 0; (size = ::recv(from.get(), block.data(), block.size(), 0)) > 0;) {
                if (!silent) ::send(to.get(), block.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL);
            }
            if (!silent) ::shutdown(to.get(), SHUT_RDWR);
        }
    };

    static Descriptor tcp_socket() {
        return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    }

    static sockaddr_in loopback(std::uint16_t port) {
        return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    }

    void admit(Descriptor client) {
        const std::scoped_lock lock(mutex_);
        if (is_cut_) return;
        auto& link = links_.emplace_back(std::move(client));
        const auto address = loopback(target_);
        checked(::connect(link.server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
        link.up = std::jthread([&link] { link.copy(link.client, link.server); });
        link.down = std::jthread([&link] { link.copy(link.server, link.client); });
    }

    std::uint16_t target_;
    std::uint16_t port_ = fixtures::free_port();
    Descriptor listener_ = tcp_socket();
    std::mutex mutex_;
    bool is_cut_ = false;
    std::list<Link> links_;
    std::jthread acceptor_;
};

}  // namespace peakproof::test
