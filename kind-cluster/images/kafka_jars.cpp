#include "kind-cluster/images/kafka_jars.hpp"

#include "kind-cluster/file_lock.hpp"
#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/java.hpp"
#include "kind-cluster/resources.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"

namespace peakproof {
namespace {

void fetch_dependencies(const fs::path& pom, const fs::path& target) {
    output_of({.arguments = {lab::tool("mvn"), "--batch-mode", "--quiet", "--strict-checksums", "--file", pom,
                             "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
                             "-DoutputDirectory=" + target.string()},
               .environment = lab::maven_environment()});
}

}  // namespace

fs::path kafka_jars() {
    return maven_jars(lab::resource("kafka-pom.xml"));
}

fs::path maven_jars(std::string_view pom) {
    auto folder = cache_directory() / "kafka" / lab::sha256(pom).substr(0, 12);
    const auto lock = lab::lock_folder(folder.parent_path());
    if (!fs::exists(folder)) {
        const TemporaryDirectory work(folder.parent_path());
        write_file(work.path() / "pom.xml", pom);
        fetch_dependencies(work.path() / "pom.xml", work.path() / "jars");
        fs::rename(work.path() / "jars", folder);
    }
    return folder;
}

}  // namespace peakproof
