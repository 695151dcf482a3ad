#include "manifests/host_scanner.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <arpa/inet.h>
#include <fmt/ranges.h>

#include "manifests/field.hpp"
#include "manifests/names.hpp"
#include "support/text.hpp"

namespace peakproof::manifest {
namespace {

constexpr auto not_found = std::string_view::npos;
constexpr std::string_view between_arguments = "\x1f";
constexpr std::string_view word_ends = " \t\r\n\x1f\"'`=,;(){}[]<>&|?\\";
constexpr std::string_view host_letters = "abcdefghijklmnopqrstuvwxyz0123456789.-_*";
constexpr std::size_t longest_host = 253;
// Bounds the search for the end of a login, so that the scan stays linear.
constexpr std::size_t longest_url = 2048;

std::string_view up_to(std::string_view text, std::string_view ends) {
    return text.substr(0, text.find_first_of(ends));
}

bool starts_with_letter(std::string_view text) {
    return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

bool is_port(std::string_view text) {
    const auto number = whole_number(text);
    return text == std::string(1, unknown_part) || (number > 0 && number <= 65535);
}

bool is_ipv6(const std::string& text) {
    in6_addr address{};
    return !text.contains('\0') && ::inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

// 10/8, 172.16/12 and 192.168/16. Any other four numbers could be a version.
bool is_private_ipv4(const std::string& text) {
    in_addr address{};
    if (::inet_pton(AF_INET, text.c_str(), &address) != 1) return false;
    const auto bits = ntohl(address.s_addr);
    return bits >> 24 == 10 || bits >> 20 == 0xac1 || bits >> 16 == 0xc0a8;
}

bool is_file_ending(std::string_view label) {
    return one_of(label,
                  {"py",   "js",   "mjs",  "ts",  "rb",   "ru",   "go",   "sh",    "php",  "java", "jar",
                   "war",  "dll",  "exe",  "so",  "conf", "cfg",  "ini",  "toml",  "yaml", "yml",  "json",
                   "xml",  "html", "htm",  "css", "txt",  "log",  "sql",  "csv",   "pem",  "crt",  "key",
                   "sock", "pid",  "lock", "gz",  "zip",  "wsgi", "asgi", "proto", "tar",  "tmp",  "properties"});
}

bool is_schema_name(std::string_view host, std::string_view rest) {
    const auto path = up_to(rest, word_ends);
    return one_of(host, {"www.w3.org", "json-schema.org", "java.sun.com", "maven.apache.org", "logging.apache.org",
                         "www.springframework.org", "jakarta.ee"}) ||
           host.starts_with("xmlns.") || path.ends_with(".xsd") || path.ends_with(".dtd");
}

// Not a file, a number, a Python module with underscores, or a Java package or class.
bool could_be_domain(std::string_view written) {
    const auto name = lower(written);
    const auto labels = split(name, '.');
    if (labels.size() < 2 || name.find_first_not_of(host_letters) != not_found || name.contains('_')) return false;
    if (std::ranges::any_of(labels, &std::string::empty) || !starts_with_letter(labels.back())) return false;
    const auto last = written.substr(written.rfind('.') + 1);
    const auto is_small = [](unsigned char letter) { return std::islower(letter) != 0; };
    const bool is_class = last != labels.back() && std::ranges::any_of(last, is_small);
    return !is_class && !is_file_ending(labels.back()) && !one_of(labels.front(), {"com", "org", "java", "javax"});
}

// With no port or key to go by. `config.settings.local` and `app.utils.io` are modules, which have no hyphens.
bool is_plainly_domain(const std::string& name) {
    const auto labels = split(name, '.');
    if (labels.size() < 3 || name.contains(unknown_part)) return false;
    return std::ranges::contains(labels, "svc") || one_of(labels.back(), {"com", "net", "org", "internal", "corp"}) ||
           (name.contains('-') && one_of(labels.back(), {"io", "cloud", "local", "lan", "dev", "co", "ai", "tech"}));
}

// People leave "@", "/", "?" and blanks unescaped in passwords, so a login ends at the last "@" that could end it.
std::size_t login_length(std::string_view rest) {
    const auto word = up_to(rest, " \t\r\n\x1f\"<>");
    const auto authority = up_to(word, "/?#");
    const auto colon = authority.find(':');
    if (colon == not_found || authority.starts_with('[')) return up_to(authority, ",;").rfind('@') + 1;
    const bool has_port = is_port(up_to(authority.substr(colon + 1), word_ends));
    if (has_port) return up_to(word, "?;,").rfind('@') + 1;
    const auto first = up_to(rest, "\n\x1f").find('@');
    if (first == not_found) return 0;
    // One in a parameter's value, or in the next URL of a list, is not this login's.
    const auto tail = up_to(rest.substr(first), " \t\r\n\x1f\"<>");
    const auto end = std::min(tail.find("://"), tail.find('=', tail.find_first_of("?;")));
    return first + tail.rfind('@', end) + 1;
}

/// Reads words, and remembers the key or flag that each stands under.
// PROJECT:REGION:INSTANCE, also as a socket's path. The application itself dials only a proxy on loopback.
std::string_view cloud_sql_instance_in(std::string_view word) {
    if (const auto folder = word.find("/cloudsql/"); folder != not_found) word = up_to(word.substr(folder + 10), "/");
    if (std::ranges::count(word, ':') != 2 || word.contains('/')) return {};
    const auto region = up_to(word.substr(word.find(':') + 1), ":");
    const bool is_region = starts_with_letter(region) && std::ranges::count(region, '-') == 1 &&
                           std::isdigit(static_cast<unsigned char>(region.back())) != 0;
    return is_region && starts_with_letter(word) && !word.ends_with(':') ? word : std::string_view();
}

class HostScanner {
public:
    HostScanner(std::string_view text, std::string_view outer_key, bool has_sql_comments = false)
        : text_(text), outer_key_(outer_key), key_(outer_key), has_sql_comments_(has_sql_comments) {}

    std::vector<std::string> scan() && {
        while (skip_gap()) {
            if (skip_comment()) continue;
            const auto word = up_to(text_.substr(at_), word_ends);
            if (const auto mark = word.find("://"); mark != not_found) {
                read_url(word.substr(0, mark));
            } else {
                at_ += word.size();
                read_word(word);
            }
        }
        return std::move(hosts_);
    }

private:
    bool skip_gap() {
        const auto start = at_;
        at_ = std::min(text_.find_first_not_of(word_ends, at_), text_.size());
        gap_ = text_.substr(start, at_ - start);
        const bool new_line = gap_.contains('\n') && !gap_.contains('\\');
        begins_line_ = new_line || (start == 0 && outer_key_.empty());
        const bool new_statement = new_line || gap_.find_first_of(";&|") != not_found;
        if (new_statement) in_network_tool_ = false;
        const bool list_goes_on = gap_.contains(',') || (new_line && text_.substr(at_).starts_with("- "));
        if (key_used_ && !list_goes_on && (new_statement || !key_lasts_line_)) set_key(outer_key_, true);
        return at_ < text_.size();
    }

    bool skip_comment() {
        const auto rest = text_.substr(at_);
        const bool after_blank = at_ == 0 || gap_.ends_with(' ') || gap_.ends_with('\n') || gap_.ends_with('\t');
        auto end = not_found;
        if (rest.starts_with("!--") && gap_.ends_with('<')) {
            end = rest.find("-->");
        } else if (begins_line_ && rest.starts_with("/*")) {
            end = rest.find("*/");
        } else if ((after_blank && (rest.starts_with('#') || rest.starts_with("//"))) ||
                   (has_sql_comments_ && rest.starts_with("--")) ||
                   (begins_line_ && gap_.substr(gap_.rfind('\n') + 1).contains(';'))) {
            end = rest.find_first_of("\n\x1f");
        } else {
            return false;
        }
        at_ += std::min(end, rest.size());
        return true;
    }

    void read_url(std::string_view scheme) {
        at_ += scheme.size() + 3;
        if (scheme == "dns" && text_.substr(at_).starts_with('/')) ++at_;
        at_ += login_length(text_.substr(at_, longest_url));
        auto rest = text_.substr(at_, longest_url);
        const bool bracketed = rest.starts_with('[');
        const auto host = lower(bracketed ? up_to(rest.substr(1), "]") : up_to(up_to(rest, word_ends), ":/#"));
        at_ += bracketed ? host.size() + 1 : up_to(rest, word_ends).size();
        const bool is_local = Name(scheme).contains({"file", "unix", "classpath", "sqlite", "spiffe"});
        if (!key_is_never_dialled(key_) && !key_holds_password(Name(key_)) && !is_local &&
            !is_schema_name(host, rest)) {
            if (is_ipv6(host) || host.find_first_not_of(host_letters) == not_found) add(host);
            // More hosts may follow, after commas.
            if (!up_to(rest, word_ends).contains('/') && text_.substr(at_).starts_with(',')) set_key("hosts", false);
        }
        key_used_ = true;
    }

    void read_word(std::string_view word) {
        if (word == "-" || word == ":") return;
        if (const auto instance = cloud_sql_instance_in(word); !instance.empty()) return add(instance);
        const auto next = text_.substr(at_);
        const bool assigned = next.substr(std::min(next.find_first_not_of(" \t"), next.size())).starts_with('=');
        if (word.starts_with("-h") && word.contains('.') && !assigned) {
            set_key("-h", false);
            read_value(word.substr(2));
        } else if (assigned || word.starts_with('-')) {
            set_key(word, false);
        } else if ((word.ends_with(':') && !word.ends_with("::")) || next.starts_with("\":") || gap_.ends_with('<')) {
            // curl -H "Host: shop.example.com"
            set_key(one_of(key_, {"-H", "--header"}) ? "add_header" : word.substr(0, word.find(':')), true);
            if (word.starts_with('/')) set_key(outer_key_, true);  // A closing tag.
        } else if (one_of(word.substr(word.rfind('/') + 1), {"nc", "ncat", "ping", "nslookup", "dig", "telnet", "curl",
                                                             "wget", "getent", "wait-for-it.sh", "wait-for"})) {
            in_network_tool_ = true;
        } else if (begins_line_ && starts_with_letter(word) && word.find_first_of(".:") == not_found) {
            set_key(word, true);
        } else if (!next.starts_with('(') || word.contains(':')) {  // Not a call, as in host = os.getenv("HOST").
            read_value(word);
        }
    }

    void read_value(std::string_view word) {
        key_used_ = true;
        const Name key(key_);
        if (word.find_first_of(".:") == not_found || key_is_never_dialled(key_) || key_holds_password(key) ||
            key.ends_with({"secret", "token", "key"}))
            return;
        // Go's MySQL driver takes user:password@tcp(HOST)/name.
        bool wanted = in_network_tool_ || key_wants_host(key_) || text_.substr(0, at_ - word.size()).ends_with("tcp(");
        if (const auto host = lower(word); is_ipv6(host)) {
            if (key_wants_host(key_) || text_.substr(at_).starts_with("]:")) add(host);
            return;
        }
        if (const auto at = word.rfind('@'); at != not_found) {
            if (!word.contains(':') && !key.ends_with({"host"})) return;  // An e-mail address.
            word.remove_prefix(std::min(word.find_first_not_of('/', at + 1), word.size()));
            wanted = true;
        } else if (word.starts_with("tcp:")) {
            word.remove_prefix(4);
        }
        read_address(word, wanted);
    }

    void read_address(std::string_view word, bool wanted) {
        auto written = up_to(word, ":/");
        const auto rest = word.substr(written.size());
        if (written.ends_with('.') && wanted) written.remove_suffix(1);
        const auto host = lower(written);
        const bool has_port = rest.starts_with(':') && is_port(up_to(rest.substr(1), ":/"));
        if (rest.starts_with(':') && !has_port) return;  // app.main:app
        if (is_ip_address(host)) {
            const bool is_range = rest.starts_with('/') && whole_number(rest.substr(1));
            if (!is_range && (has_port || wanted || is_private_ipv4(host))) add(host);
        } else if (could_be_domain(written) && (has_port || wanted || (rest.empty() && is_plainly_domain(host)))) {
            add(host);
        }
    }

    void set_key(std::string_view key, bool lasts_line) {
        key_ = key.substr(key.size() - std::min(key.size(), longest_host));
        key_lasts_line_ = lasts_line;
        key_used_ = false;
    }

    void add(std::string_view written) {
        auto host = canonical_host(written);
        if (host.empty() || host.size() > longest_host || is_loopback(host)) return;
        if (seen_.insert(host).second) hosts_.push_back(std::move(host));
    }

    std::string_view text_;
    std::string_view outer_key_;
    std::string_view key_;
    bool has_sql_comments_;
    std::size_t at_ = 0;
    std::string_view gap_;  ///< What stands before the present word.
    bool begins_line_ = false;
    bool key_lasts_line_ = true;  ///< As `server a b;` does. `--host a` and `host=a` end with their value.
    bool key_used_ = false;
    bool in_network_tool_ = false;
    std::set<std::string> seen_;
    std::vector<std::string> hosts_;
};

// A string that stands first in a module or a block is never used.
std::string without_docstrings(std::string_view python) {
    std::string code;
    std::string open;
    bool begins_block = true;
    for (const auto& line : split(python, '\n')) {
        const auto text = trim(line);
        if (!open.empty()) {
            if (text.contains(open)) open.clear();
        } else if (begins_block && (text.starts_with(R"(""")") || text.starts_with("'''"))) {
            if (!text.substr(3).contains(text.substr(0, 3))) open = text.substr(0, 3);
            begins_block = false;
        } else {
            code += line + "\n";
            if (!text.empty() && !text.starts_with('#')) begins_block = text.ends_with(':') && !text.ends_with("\":");
        }
    }
    return code;
}

}  // namespace

bool key_wants_host(std::string_view key) {
    if (key == "-h") return true;
    // DB_HOST_2, and DB_HOST_REPLICA.
    const Name name(key.substr(0, key.find_last_not_of("0123456789_") + 1));
    return name.has_word({"host", "hostname", "hosts"}) ||
           name.ends_with({"host",    "hosts",   "hostname", "server",        "servers",    "addr",      "addrs",
                           "address", "fqdn",    "endpoint", "endpoints",     "addresses",  "broker",    "brokers",
                           "url",     "urls",    "uri",      "bootstrap",     "brokerlist", "nodes",     "seeds",
                           "peers",   "proxy",   "upstream", "contactpoints", "datasource", "sentinels", "dsn",
                           "targets", "connect", "ip",       "replicaof",     "relay"});
}

bool key_holds_password(const Name& name) {
    return name.ends_with({"password", "passwd", "pwd", "passphrase"}) ||
           (name.ends_with({"pass"}) && !name.ends_with({"proxypass", "cgipass", "wsgipass", "grpcpass"}));
}

// What follows these is matched against or shown to people, and never called.
bool key_is_never_dialled(std::string_view key) {
    const Name name(key);
    return name.has_word({"cors", "csrf", "csp", "xmlns", "doctype"}) ||
           name.contains({"allowedhost", "allowedorigin", "alloworigin", "trustedhost", "trustedprox", "whitelist",
                          "allowlist", "noproxy", "nonproxyhosts", "schemalocation", "runbook"}) ||
           name.ends_with({"origins", "version", "image", "repository", "audience", "cookiedomain", "allowips"}) ||
           name.is({"$schema", "$id", "href", "allow", "deny", "setrealipfrom", "addheader", "proxysetheader"}) ||
           key == "server_name";
}

std::vector<std::string> hosts_in_variable(std::string_view name, std::string_view value) {
    if (key_is_never_dialled(name) || key_holds_password(Name(name))) return {};
    return HostScanner(value, name).scan();
}

std::vector<std::string> hosts_in_command(const std::vector<std::string>& words) {
    const auto line = fmt::to_string(fmt::join(words, between_arguments));
    return HostScanner(line, "").scan();
}

std::vector<std::string> hosts_in_file(std::string_view name, std::string_view content) {
    const auto ending = name.contains('.') ? lower(name.substr(name.rfind('.') + 1)) : "";
    if (one_of(ending, {"html", "htm", "md", "css", "svg", "pem", "crt", "key", "xsd"})) return {};
    // A file such as /secrets/db-host is one setting.
    if (!is_file_ending(ending) && !trim(content).contains('\n')) return hosts_in_variable(name, content);
    if (ending == "py") return HostScanner(without_docstrings(content), "").scan();
    return HostScanner(content, "", ending == "sql" || ending == "lua").scan();
}

std::string canonical_host(std::string_view host) {
    if (host.ends_with('.')) host.remove_suffix(1);
    return lower(host);
}

bool is_ip_address(const std::string& host) {
    in_addr address{};
    return (!host.contains('\0') && ::inet_pton(AF_INET, host.c_str(), &address) == 1) || is_ipv6(host);
}

bool is_loopback(const std::string& host) {
    return one_of(host, {"localhost", "localhost.localdomain", "0.0.0.0", "::", "::1"}) ||
           host.ends_with(".localhost") || (host.starts_with("127.") && is_ip_address(host));
}

}  // namespace peakproof::manifest
