#include "kind-cluster/usage/tcp_sockets.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/tcp.h>
#include <sys/socket.h>

#include "support/descriptor.hpp"

namespace peakproof::lab {
namespace {

// The kernel's numbers for its states. <netinet/tcp.h> has them, but clashes with the newer tcp_info.
constexpr unsigned established = 1, syn_sent = 2, close_wait = 8, in_listen = 10;

using Bytes = std::span<const char>;

/// A kernel's struct may be longer or shorter than our headers have it.
template <class Struct>
Struct struct_in(Bytes bytes) {
    Struct value{};
    std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
    return value;
}

Bytes after_part(Bytes bytes, std::size_t length) {
    return bytes.subspan(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

std::string peer_of(const inet_diag_msg& socket) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    std::string address = ::inet_ntop(socket.idiag_family, socket.id.idiag_dst, text.data(), text.size());
    return address.contains('.') ? address.substr(address.rfind(':') + 1) : address;  // Not as ::ffff:10.0.0.1.
}

TcpSocket socket_in(Bytes message) {
    const auto socket = struct_in<inet_diag_msg>(message);
    tcp_info info{};
    for (auto rest = after_part(message, sizeof socket); rest.size() >= sizeof(rtattr);) {
        const auto attribute = struct_in<rtattr>(rest);
        if (attribute.rta_type == INET_DIAG_INFO)
            info = struct_in<tcp_info>(rest.first(attribute.rta_len).subspan(sizeof attribute));
        rest = after_part(rest, attribute.rta_len);
    }
    using enum TcpSocket::State;
    const auto flow = [](std::uint32_t since, std::int64_t data, std::int64_t all) {
        return TcpSocket::Flow{std::chrono::milliseconds(since), data, all - data};
    };
    // The peer's FIN counts as a byte.
    const std::int64_t end_mark = socket.idiag_state == close_wait ? 1 : 0;
    return {.cookie = std::uint64_t{socket.id.idiag_cookie[1]} << 32U | socket.id.idiag_cookie[0],
            .state = socket.idiag_state == in_listen  ? listening
                     : socket.idiag_state == syn_sent ? connecting
                                                      : connected,
            .port = ntohs(socket.id.idiag_sport),
            .peer = peer_of(socket),
            .peer_port = ntohs(socket.id.idiag_dport),
            .accepted = socket.idiag_inode != 0,
            .unread_bytes = std::max<std::int64_t>(0, socket.idiag_rqueue - end_mark),
            .sent = flow(info.tcpi_last_data_sent, info.tcpi_data_segs_out, info.tcpi_segs_out),
            .received = flow(info.tcpi_last_data_recv, info.tcpi_data_segs_in, info.tcpi_segs_in),
            .since_ack = std::chrono::milliseconds(info.tcpi_last_ack_recv)};
}

}  // namespace

std::vector<TcpSocket> tcp_sockets() {
    const Descriptor link(
        checked(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), "cannot list sockets"));
    // The older request lists IPv4 and IPv6 in one walk of the kernel's table.
    const struct {
        nlmsghdr header;
        inet_diag_req wanted;
    } request{{.nlmsg_len = sizeof request, .nlmsg_type = TCPDIAG_GETSOCK, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
              {.idiag_ext = 1U << (INET_DIAG_INFO - 1U),
               .idiag_states = 1U << established | 1U << syn_sent | 1U << close_wait | 1U << in_listen}};
    checked(::send(link.get(), &request, sizeof request, 0), "cannot list sockets");

    std::vector<TcpSocket> sockets;
    std::array<char, 32768> buffer{};  // The most that the kernel sends at once.
    while (true) {
        const auto size = checked(::recv(link.get(), buffer.data(), buffer.size(), 0), "cannot list sockets");
        for (Bytes rest(buffer.data(), static_cast<std::size_t>(size)); !rest.empty();) {
            const auto header = struct_in<nlmsghdr>(rest);
            const auto body = rest.first(header.nlmsg_len).subspan(sizeof header);
            if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
                errno = -struct_in<int>(body);
                checked(-errno, "cannot list sockets");
                return sockets;
            }
            sockets.push_back(socket_in(body));
            rest = after_part(rest, header.nlmsg_len);
        }
    }
}

}  // namespace peakproof::lab
