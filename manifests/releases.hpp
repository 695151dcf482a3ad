#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/scenario/deployable.hpp"
#include "support/yaml.hpp"

// Flux's HelmRelease and Kustomization, and Argo CD's Application, deploy what is kept somewhere else.
namespace peakproof::manifest {

bool is_release(const yaml::Node& object);
/// Whether it is one of Flux's or Argo CD's own resources, which would sync a cluster or push to a repository.
bool is_gitops_resource(const yaml::Node& object);
/// Whether it belongs to the installation of either.
bool installs_gitops(const yaml::Node& object);

/// Its kind, namespace and name.
std::string release_key(const yaml::Node& object);

struct FollowedReleases {
    std::vector<std::string> notes;                 ///< Where each that was followed led.
    std::map<std::string, std::string> unfollowed;  ///< Why each other was not, by `release_key`.
    std::vector<Deployable> sources;                ///< What a scenario would deploy to have the same objects.
    std::string obstacle;                           ///< Why those would fall short, or empty.
};

/// Replaces each release whose chart or path is on disk by the objects that it deploys, and so on within those.
/// `charts` gives the path for a release, or for a chart, of that name. Throws BadInput for a name that none has.
FollowedReleases follow_releases(std::vector<yaml::Node>& objects, const std::map<std::string, std::string>& charts);

}  // namespace peakproof::manifest
