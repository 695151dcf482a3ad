#include "kind-cluster/images/java.hpp"

#include <set>

#include "kind-cluster/tools.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

bool runtime_needs(const fs::path& file) {
    static const std::set<fs::path> spare{"src.zip", "ct.sym", "classes_coh.jsa", "classes_nocoops.jsa",
                                          "classes_nocoops_coh.jsa"};
    const auto top = *file.begin();
    return file == "bin/java" || top == "conf" || top == "legal" || (top == "lib" && !spare.contains(file.filename()));
}

}  // namespace

fs::path java_home() {
    return fs::canonical(tool("java")).parent_path().parent_path();
}

StoredLayer java_layer() {
    const auto home = java_home();
    Layer layer;
    layer.add_tree("/opt/java", home, runtime_needs);
    layer.add_libraries_of({home / "bin/java", home / "lib/server/libjvm.so"});
    return layer.store();
}

std::map<std::string, std::string> maven_environment() {
    auto options = environment_value("MAVEN_OPTS").value_or("");
    // conda's JDK has its own list of authorities, which lacks any that this machine's owner added.
    if (const std::string store = "/etc/ssl/certs/java/cacerts"; fs::exists(store)) {
        options = "-Djavax.net.ssl.trustStore=" + store + " " + options;
    }
    return {{"JAVA_HOME", java_home()}, {"MAVEN_OPTS", "-XX:TieredStopAtLevel=1 " + options}};
}

}  // namespace peakproof::lab
