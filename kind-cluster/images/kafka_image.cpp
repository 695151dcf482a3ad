#include "kind-cluster/file_lock.hpp"
#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/kafka_jars.hpp"
#include "kind-cluster/images/recipes.hpp"
#include "kind-cluster/resources.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"

namespace peakproof::lab {
namespace {

constexpr int kafka_user = 1000;

bool broker_needs(const fs::path& file) {
    static const std::set<fs::path> spare{"src.zip", "ct.sym", "classes_coh.jsa", "classes_nocoops.jsa",
                                          "classes_nocoops_coh.jsa"};
    const auto top = *file.begin();
    return file == "bin/java" || top == "conf" || top == "legal" || (top == "lib" && !spare.contains(file.filename()));
}

StoredLayer java_layer(const fs::path& java_home) {
    Layer layer;
    layer.add_tree("/opt/java", java_home, broker_needs);
    layer.add_libraries_of({java_home / "bin/java", java_home / "lib/server/libjvm.so"});
    return layer.store();
}

// Compiled once here, so that no pod spends its start in the compiler.
fs::path launcher_classes(const fs::path& java_home, const fs::path& jars) {
    const auto source = resource("KafkaLauncher.java");
    auto folder = jars.parent_path() / ("launcher-" + sha256(source + jars.string()).substr(0, 12));
    const auto lock = lock_folder(folder.parent_path());
    if (!fs::exists(folder)) {
        const TemporaryDirectory work(folder.parent_path());
        write_file(work.path() / "KafkaLauncher.java", source);
        output_of({{java_home / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars / "*", "-d",
                    work.path() / "classes", work.path() / "KafkaLauncher.java"}});
        fs::rename(work.path() / "classes", folder);
    }
    return folder;
}

StoredLayer broker_layer(const fs::path& java_home) {
    const auto jars = kafka_jars();
    Layer layer;
    layer.add_tree("/opt/kafka/libs", jars);
    layer.add_tree("/opt/kafka/launcher", launcher_classes(java_home, jars));
    layer.add_text("/usr/local/bin/kafka-entrypoint.sh", resource("kafka-entrypoint.sh"), 0755);
    layer.add_folder("/var/lib/kafka/data", 0777, kafka_user);
    return layer.store();
}

}  // namespace

Image kafka_image() {
    const auto java_home = fs::canonical(tool("java")).parent_path().parent_path();
    return {.name = kafka_image_name,
            .layers = {shell_layer(), java_layer(java_home), broker_layer(java_home)},
            .entrypoint = {"kafka-entrypoint.sh"},
            .user = "1000:1000"};
}

}  // namespace peakproof::lab
