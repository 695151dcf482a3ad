#include "kind-cluster/images/recipes.hpp"
#include "kind-cluster/resources.hpp"
#include "kind-cluster/tools.hpp"

namespace peakproof::lab {
namespace {

constexpr int postgres_user = 999;

// conda mixes every package into one tree, and splits the server's files between these two.
std::vector<fs::path> package_files(const fs::path& prefix) {
    if (!fs::exists(prefix / "conda-meta")) {
        throw std::runtime_error(
            "the PostgreSQL image needs conda-forge's postgresql package; `peakproof setup` gets it");
    }
    std::vector<fs::path> files;
    for (const auto& record : fs::directory_iterator(prefix / "conda-meta")) {
        const auto name = record.path().filename().string();
        if (!name.starts_with("postgresql-18.") && !name.starts_with("libpq-18.")) continue;
        const auto package = json::parse(read_file(record));
        for (const auto& file : array_at(package, "/files")) files.emplace_back(text_at(file, ""));
    }
    return files;
}

bool is_binary(const fs::path& file) {
    static const std::set<fs::path> programs{"bin/postgres", "bin/initdb",     "bin/pg_ctl",
                                             "bin/psql",     "bin/createdb",   "bin/pgbench",
                                             "bin/pg_dump",  "bin/pg_restore", "bin/pg_isready"};
    const auto name = file.filename().string();
    const bool module = file.parent_path() == "lib" && file.extension() == ".so";
    return programs.contains(file) || (module && name != "llvmjit.so" && !name.starts_with("libecpg"));
}

StoredLayer server_layer() {
    const auto prefix = fs::canonical(tool("postgres")).parent_path().parent_path();
    Layer layer;
    std::vector<fs::path> binaries;
    for (const auto& file : package_files(prefix)) {
        if (is_binary(file)) binaries.push_back(prefix / file);
        if (is_binary(file) || *file.begin() == "share") layer.add_file("/usr/local" / file, prefix / file);
    }
    layer.add_libraries_of(binaries);
    layer.add_tree("/usr/local/share/zoneinfo", prefix / "share/zoneinfo");
    // conda wrote the prefix into the programs as it installed them.
    if (prefix != "/usr/local") layer.add_link(prefix, "/usr/local");
    return layer.store();
}

StoredLayer entrypoint_layer() {
    Layer layer;
    layer.add_text("/usr/local/bin/docker-entrypoint.sh", resource("postgres-entrypoint.sh"), 0755);
    layer.add_text("/etc/passwd", "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/var/lib/postgresql:/bin/sh\n");
    layer.add_text("/etc/group", "root:x:0:\npostgres:x:999:\n");
    layer.add_folder("/var/lib/postgresql", 01777, postgres_user);
    layer.add_folder("/docker-entrypoint-initdb.d");
    return layer.store();
}

}  // namespace

Image postgres_image() {
    return {.name = postgres_image_name,
            .layers = {shell_layer(), server_layer(), entrypoint_layer()},
            .entrypoint = {"docker-entrypoint.sh"},
            .command = {"postgres"},
            .environment = {"PGDATA=/var/lib/postgresql/data"},
            .stop_signal = "SIGINT"};  // A fast shutdown; SIGTERM would wait for every client to leave.
}

}  // namespace peakproof::lab
