#include "kind-cluster/file_lock.hpp"
#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/java.hpp"
#include "kind-cluster/images/kafka_jars.hpp"
#include "kind-cluster/images/recipes.hpp"
#include "kind-cluster/resources.hpp"
#include "support/process.hpp"

namespace peakproof::lab {
namespace {

constexpr int kafka_user = 1000;

// Compiled once here, so that no pod spends its start in the compiler.
fs::path launcher_classes(const fs::path& jars) {
    const auto source = resource("KafkaLauncher.java");
    auto folder = jars.parent_path() / ("launcher-" + sha256(source + jars.string()).substr(0, 12));
    const auto lock = lock_folder(folder.parent_path());
    if (!fs::exists(folder)) {
        const TemporaryDirectory work(folder.parent_path());
        write_file(work.path() / "KafkaLauncher.java", source);
        output_of({{java_home() / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars / "*", "-d",
                    work.path() / "classes", work.path() / "KafkaLauncher.java"}});
        fs::rename(work.path() / "classes", folder);
    }
    return folder;
}

StoredLayer broker_layer() {
    const auto jars = kafka_jars();
    Layer layer;
    layer.add_tree("/opt/kafka/libs", jars);
    layer.add_tree("/opt/kafka/launcher", launcher_classes(jars));
    layer.add_text("/usr/local/bin/kafka-entrypoint.sh", resource("kafka-entrypoint.sh"), 0755);
    layer.add_folder("/var/lib/kafka/data", 0777, kafka_user);
    return layer.store();
}

}  // namespace

Image kafka_image() {
    return {.name = kafka_image_name,
            .layers = {shell_layer(), java_layer(), broker_layer()},
            .entrypoint = {"kafka-entrypoint.sh"},
            .user = "1000:1000"};
}

}  // namespace peakproof::lab
