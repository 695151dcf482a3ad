#include "tests/fuzz/targets.hpp"

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {

Parser units, addresses, escaping, yaml_text, yaml_templates, yaml_edits;
Parser scenario, overrides, patches;
Parser audit_manifests, audit_config, init_manifests, translated_manifests, hosts_in_text, outside_hosts, fence_records;
Parser traffic_file, data_table, recording, placeholders, load_settings, message_ids;
Parser http1_answer, http2_answer, gateway_traffic, server_requests;
Parser redis_info, postgres_log, prometheus_answer, oauth2_answer, cadvisor_text, cadvisor_answer;
Parser kubeconfig, kubernetes_objects, cron, kubelet_text, prometheus_text, metrics_request, cgroup_counters,
    cgroup_files;
Parser mysql_texts, grpc_message, grpc_answer, cookies, gateway_http2, registry_challenge, no_proxy, celery_task,
    route_rules, mounted_file;
Parser ldd_output, image_archive, history_lines, history_file;

std::vector<Seed> thinned_histories(), compressed_histories(), image_archives(), http2_answers(), grpc_answers();

std::span<const Target> targets() {
    static const std::vector<std::string> shop{"scenarios/shop/manifests/*/*.yaml", "scenarios/shop/extras/*.yaml"};
    static const std::vector<Target> table{
        {"units", units},
        {"addresses", addresses},
        {"escaping", escaping},
        {"yaml", yaml_text, {"scenarios/month-end/*.yaml", "harness/report/page/tsconfig.json"}},
        {"yaml-edits", yaml_edits, {"tests/fuzz/inputs/yaml/features.yaml", "tests/fuzz/inputs/yaml/*.json"}},
        {"yaml-template", yaml_templates, {"tests/e2e/small_app/chart/templates/*"}},
        {"scenario", scenario, {"scenarios/*/scenario.yaml", "tests/e2e/numbered/scenario.yaml"}},
        {"overrides", overrides},
        {"patches", patches},
        {"audit", audit_manifests, shop},
        {"audit-config", audit_config},
        {"init", init_manifests, {"tests/fuzz/inputs/audit/*.yaml"}},
        {"translation", translated_manifests, {"scenarios/nais-kafka-lag/application.yaml"}},
        {"hosts", hosts_in_text},
        {"outside-hosts", outside_hosts, shop},
        {"fence-records", fence_records},
        {"traffic", traffic_file},
        {"data", data_table},
        {"recording", recording},
        {"placeholders", placeholders},
        {"load", load_settings},
        {"message-ids", message_ids},
        {"http1-answer", http1_answer},
        {"http2-answer", http2_answer, {}, http2_answers},
        {"gateway", gateway_traffic},
        {"http-server", server_requests, {"tests/fuzz/inputs/gateway/pipelined", "tests/fuzz/inputs/gateway/upgrade"}},
        {"gateway-http2", gateway_http2},
        {"mysql", mysql_texts},
        {"grpc-message", grpc_message},
        {"grpc-answer", grpc_answer, {}, grpc_answers},
        {"cookies", cookies},
        {"routes", route_rules, {"tests/e2e/door/route.yaml", "tests/e2e/door/grpc-routes.yaml"}},
        {"mounted-file", mounted_file},
        {"celery-task", celery_task},
        {"registry-challenge", registry_challenge},
        {"no-proxy", no_proxy},
        {"redis-info", redis_info},
        {"postgres-log", postgres_log},
        {"prometheus-answer", prometheus_answer},
        {"cadvisor-text", cadvisor_text},
        {"cadvisor-answer", cadvisor_answer},
        {"oauth2-answer", oauth2_answer},
        {"kubeconfig", kubeconfig},
        {"kubernetes-objects", kubernetes_objects},
        {"cron", cron},
        {"cgroup-counters", cgroup_counters},
        {"kubelet-text", kubelet_text},
        {"prometheus-text", prometheus_text},
        {"metrics-request", metrics_request},
        {"cgroup-files", cgroup_files},
        {"ldd", ldd_output},
        {"image-archive", image_archive, {}, image_archives},
        {"history", history_lines, {}, thinned_histories},
        {"history-file", history_file, {}, compressed_histories},
    };
    return table;
}

bool Target::accepts(std::string_view input) const {
    // Of the exact size and with no terminator, so that a read past the end is seen.
    const std::vector<char> copy(input.begin(), input.end());
    return is_accepted([&] { parser(input.empty() ? "" : std::string_view(copy)); });
}

std::vector<Seed> Target::seeds() const {
    auto seeds = made_seeds != nullptr ? made_seeds() : std::vector<Seed>();
    auto files = files_matching(fmt::format("tests/fuzz/inputs/{}/*", name));
    for (const auto& pattern : seed_patterns) files.append_range(files_matching(pattern));
    for (const auto& file : files) {
        const auto shown = file.lexically_relative(PEAKPROOF_SOURCE_DIR).string();
        if (file.extension() != ".lines") {
            seeds.push_back({shown, read_file(file)});
            continue;
        }
        for (const auto& line : split(trim(read_file(file)), '\n')) seeds.push_back({shown, line});
    }
    return seeds;
}

}  // namespace peakproof::fuzz
