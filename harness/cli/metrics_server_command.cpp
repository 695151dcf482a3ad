#include "harness/cli/command.hpp"
#include "kind-cluster/metrics/metrics_server.hpp"
#include "kind-cluster/usage/usage_server.hpp"
#include "support/waiting.hpp"

namespace peakproof::cli {

Action metrics_server_command(CLI::App& command) {
    const auto settings = std::make_shared<metrics::ServerSettings>();
    const auto resolution = std::make_shared<std::string>("15s");
    command.add_option("--port", settings->port, "Port to serve HTTPS on.");
    command.add_option("--tls-cert", settings->certificate, "Serving certificate, in PEM.")->required();
    command.add_option("--tls-key", settings->key, "Its key, in PEM.")->required();
    command.add_option("--resolution", *resolution, "How often the kubelets are read.");
    command.add_flag("--kubelet-insecure-tls", settings->kubelet_insecure_tls, "Do not verify the kubelets.");
    return [=] {
        settings->resolution = parse_duration(*resolution);
        if (settings->resolution < 1s) throw BadInput("--resolution must be at least 1s");
        catch_interrupts();
        metrics::serve_metrics(*settings, interruption());
        return ExitCode::go;
    };
}

Action usage_server_command(CLI::App& command) {
    const auto root = std::make_shared<fs::path>();
    command.add_option("root", *root, "Where the node's cgroups are mounted.")->required();
    return [root] {
        catch_interrupts();
        lab::serve_usage(*root, interruption());
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
