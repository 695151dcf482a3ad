#include "harness/cli/audit_fix.hpp"

#include <fmt/format.h>

#include "harness/cli/catalogue.hpp"

namespace peakproof::cli {

void AuditFix::declare(CLI::App& command) {
    command.add_flag("--fix{fix.patch}", file,
                     "Write the pools that fit as a patch, not rehearsed, to fix.patch or with --fix=FILE.");
}

void AuditFix::check(const ManifestSource& source) const {
    if (file.empty()) return;
    if (source.paths.empty() || std::ranges::contains(source.paths, "-"))
        throw BadInput("--fix patches files, so give their paths, and not a live namespace or standard input");
    if (fs::exists(file) && !(fs::is_regular_file(file) && patch::is_audit_patch(read_file(file))))
        throw BadInput(fmt::format("{} would be overwritten; move it, or give --fix=FILE", file));
}

patch::AuditPatch AuditFix::write(ManifestSource source, const ScenarioOptions& scenario, bool is_scenario,
                                  const audit::Options& options, const audit::Report& report) const {
    if (file.empty()) return {};
    source.assignments = scenario.assignments;
    const ScenarioRequest request{
        source.paths.front(), scenario.variant, parse_assignments("--set", scenario.assignments), {source.name_space}};
    auto sources = is_scenario ? patch::sources_of(request, catalogue()) : patch::sources_of(source.sources(), options);
    sources.options = options;
    auto made = patch::patch_for(sources, report);
    if (made.patch.files.empty()) {
        fs::remove(file);  // An earlier audit's would be taken for this one's.
    } else {
        write_file(file, patch::patch_file_text(made, fs::current_path()));
    }
    return made;
}

}  // namespace peakproof::cli
