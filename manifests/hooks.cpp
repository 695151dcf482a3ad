#include "manifests/hooks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "manifests/names.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::string_view helm_hook = "helm.sh/hook";
constexpr std::string_view argo_hook = "argocd.argoproj.io/hook";

const yaml::Node& annotation_of(const yaml::Node& object, std::string_view key) {
    return object["metadata"]["annotations"][key];
}

bool lists_any(const yaml::Node& annotation, manifest::Words events) {
    return std::ranges::any_of(manifest::pieces(annotation.text, ", \n"),
                               [&](const std::string& event) { return manifest::one_of(event, events); });
}

// Both tools take an order that they cannot read for zero.
std::int64_t order_in(const yaml::Node& annotation) {
    auto text = trim(annotation.text);
    if (text.starts_with('+')) text.remove_prefix(1);
    return whole_text_as<std::int64_t>(text).value_or(0);
}

}  // namespace

InstallTimes install_times(const yaml::Node& object) {
    const auto& helm = annotation_of(object, helm_hook);
    const auto& argo = annotation_of(object, argo_hook);
    const auto& weight = annotation_of(object, "helm.sh/hook-weight");
    InstallTimes times{.is_hook = helm || argo, .by_helm = static_cast<bool>(helm)};
    times.order = order_in(helm && weight ? weight : annotation_of(object, "argocd.argoproj.io/sync-wave"));
    if (!times.is_hook) return times;

    // Where both tools have a say, neither may be keeping it for a deletion or a failure. Argo CD's Skip leaves it to
    // Helm.
    const bool argo_allows = !argo || lists_any(argo, {"presync", "sync", "postsync", "skip"});
    times.before = argo_allows && (helm ? lists_any(helm, {"pre-install"}) : lists_any(argo, {"presync"}));
    times.with_release = !helm && lists_any(argo, {"sync"});
    times.after = argo_allows && (helm ? lists_any(helm, {"post-install"}) : lists_any(argo, {"postsync"}));
    return times;
}

void inherit_hook(const yaml::Node& list, yaml::Node& item) {
    auto* metadata = item.find("metadata");
    if (metadata == nullptr || !install_times(list).is_hook) return;
    auto annotations = list["metadata"]["annotations"];
    for (const auto& own : (*metadata)["annotations"].children) {
        if (!annotations[own.key]) annotations.children.push_back(own);
    }
    std::erase_if(metadata->children, [](const yaml::Node& field) { return field.key == "annotations"; });
    metadata->children.push_back(std::move(annotations));
}

std::string drop_uninstalled(std::vector<yaml::Node>& objects) {
    std::vector<std::string> dropped;
    std::erase_if(objects, [&](const yaml::Node& object) {
        const auto times = install_times(object);
        if (times.before || times.with_release || times.after) return false;
        const auto& metadata = object["metadata"];
        dropped.push_back(fmt::format("the {} {}{} ({})", object["kind"].text, metadata["name"].text,
                                      metadata["generateName"].text,
                                      annotation_of(object, times.by_helm ? helm_hook : argo_hook).text));
        return true;
    });
    if (dropped.empty()) return {};
    return fmt::format("A first install does not run these hooks, so they are left out: {}.", fmt::join(dropped, ", "));
}

}  // namespace peakproof
