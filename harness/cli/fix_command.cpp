#include <list>

#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "harness/cli/fix_files.hpp"
#include "harness/cli/forecasting.hpp"
#include "harness/cli/judging.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/cli/stored_run.hpp"
#include "harness/fit/fit.hpp"
#include "harness/fix/account.hpp"
#include "harness/fix/price.hpp"
#include "harness/report/wording.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::cli {
namespace {

struct FixArguments : RehearsalOptions {
    fs::path path;
    fs::path from;
    bool write = false;
    std::size_t reruns = 3;
};

/// The top-level key under which two scenarios first differ.
std::optional<std::string> first_difference(const StoredScenario& one, const StoredScenario& other) {
    for (const auto* scenario : {&one, &other}) {
        for (const auto& part : scenario->resolved.as_object()) {
            const auto pointer = "/" + std::string(part.key());
            if (value_at(one.resolved, pointer) != value_at(other.resolved, pointer)) return part.key();
        }
    }
    return one.params == other.params ? std::nullopt : std::optional<std::string>("params");
}

/// A rerun proves something only if all but the patch is as it was in the run that failed.
void require_same_rehearsal(const StoredRun& run, const LoadedScenario& loaded, const fs::path& folder) {
    const auto refuse = [&](const std::string& why) {
        throw BadInput(fmt::format("--from {}: {}", folder.string(), why));
    };
    if (!run.history.all<Forecast>().empty()) refuse("that is a forecast. Give the folder of a real run.");
    const auto& stored = run.history.header.scenario;
    if (stored.variant != loaded.stored.variant)
        refuse(stored.variant.empty()
                   ? "that run had no --variant."
                   : fmt::format("that run had --variant {}. Give the same.", printable(stored.variant)));
    if (const auto part = first_difference(stored, loaded.stored))
        refuse(
            fmt::format("that run's `{}` is not this scenario's. Give the same --set flags as then, or leave "
                        "--from out to run it afresh.",
                        printable(*part)));
    if (run.verdict.decision == Decision::go)
        refuse("that run gave GO, so it shows nothing to fix. If your files have changed since, leave --from out.");
}

/// Said before the first run, which may take minutes.
void require_files_here(const fs::path& scenario, const LoadedScenario& loaded) {
    const auto is_outside = [](const fs::path& path) {
        return !patch::is_inside(fs::weakly_canonical(patch::whole_path(path)), fs::current_path());
    };
    const auto source_is_outside = [&](const Deployable& source) { return is_outside(loaded.folder / source.path); };
    if (is_outside(scenario) && std::ranges::all_of(loaded.scenario.deploy, source_is_outside))
        throw BadInput(fmt::format(
            "a patch is for the current folder, and {} is outside it. Run this from the top of its repository.",
            scenario.string()));
}

/// One `peakproof fix`: a first run, and then a rerun for each version of the patch.
class Fixer : public fixing::Preview {
public:
    explicit Fixer(FixArguments options) : options_(std::move(options)), site_(options_.site) {}

    ExitCode run() {
        if (as_written_.scenario.deploy.empty())
            throw BadInput(fmt::format(
                "{} has no `deploy`, so there are no files to patch. peakproof never changes a cluster's own objects.",
                options_.path.string()));
        require_files_here(options_.path, as_written_);
        const auto out = options_.folder_for(as_written_.scenario.name + "-fix");
        folder_ = out.path();
        require_no_fix(folder_, options_.reruns);
        if (!options_.from.empty()) take_over_run();
        catch_interrupts();
        if (options_.from.empty()) {
            if (const auto failure = rehearse(options_.path, first_run_name)) return *failure;
        }
        options_.seed = runs_.front().history.header.seed;  // A rerun meets the same random choices.
        const auto failure = search();
        const auto code = give_account();
        return failure.value_or(code);
    }

private:
    patch::Patch patch(std::span<const patch::Change> changes) override {
        return patch::make_patch(request_, catalogue(), changes);
    }
    std::vector<yaml::Node> objects(const patch::Patch& patch) override { return read(patch).manifests; }

    bool likely_fails(const patch::Patch& patch) override try {
        const auto verdict = forecast_verdict(runs_.back(), read(rehearsed_), read(patch));
        // What it did not model may be the very change that is asked about.
        return verdict.decision == Decision::no_go &&
               !std::ranges::contains(verdict.checks, "not_modelled", &CheckResult::cause);
    } catch (const BadInput&) {
        return false;
    }

    LoadedScenario read(const patch::Patch& patch) const {
        const patch::PatchedCopy copy(request_, catalogue(), patch.files);
        auto request = request_;
        request.path = copy.scenario();
        return read_scenario(request, catalogue());
    }

    void take_over_run() {
        const auto& run = runs_.emplace_back(options_.from);
        for (const auto& model : run.history.all<ScaleModel>()) options_.fit = fit::factor_in_words(model.divisor);
        require_same_rehearsal(run, options_.read_for(site_, options_.path), options_.from);
        fs::create_directory(folder_ / first_run_name);
        fs::copy_file(options_.from / history_file_name, folder_ / first_run_name / history_file_name);
        judge_folder(folder_ / first_run_name, {.print = false});
        names_.emplace_back(first_run_name);
    }

    std::optional<ExitCode> rehearse(const fs::path& scenario, const std::string& name) {
        const auto loaded = options_.read_for(site_, scenario);
        // Each rerun is of the same share of production, though the patch may ask for more pods.
        if (options_.fit) options_.fit = fit::factor_in_words(loaded.scale_model ? loaded.scale_model->divisor : 1);
        auto run_options = options_.run_options(options_.path, loaded, folder_ / name);
        if (!runs_.empty()) run_options.header.command += "  # with the patch applied";
        const auto outcome = conduct(loaded, catalogue(), site_, run_options);
        judge_folder(folder_ / name, {.print = false, .baseline = runs_.empty() ? nullptr : &runs_.front()});
        if (const auto failure = failure_code(outcome, site_)) return failure;
        runs_.emplace_back(folder_ / name);
        names_.push_back(name);
        return std::nullopt;
    }

    /// Whether only the rehearsal's own strain kept the last run from a verdict.
    bool was_strained() const {
        const auto& verdict = runs_.back().verdict;
        return verdict.decision == Decision::inconclusive && is_strained(verdict);
    }

    std::optional<ExitCode> search() {
        for (std::size_t reruns = 0;; ++reruns) {
            const auto loaded = read(rehearsed_);
            auto options = audit_options(loaded);
            options.name_space = loaded.target.name_space;
            fixing::Situation situation{runs_.back().run(), runs_.back().verdict, loaded.manifests, options};
            if (reruns > 0 && reruns == options_.reruns) {
                proposal_.close(situation, *this);
                return std::nullopt;
            }
            const bool is_new = proposal_.take_up(situation, *this);
            if (options_.reruns == 0) return std::nullopt;
            if (!is_new && (reruns == 0 || proposal_.withdrew() || !was_strained())) return std::nullopt;
            // Before the wait, as a file outside this folder cannot go into the patch.
            patch::unified_diff(proposal_.patch().files, fs::current_path());
            fmt::println(stderr, "\nRerun {}, with the patch:", reruns + 1);
            for (const auto& chosen : proposal_.chosen()) {
                for (const auto& step : chosen.option.steps) fmt::println(stderr, "  {}", printable(step.words()));
            }
            if (const auto part = first_difference(as_written_.stored, read_scenario(request_, catalogue()).stored))
                throw BadInput(fmt::format("the scenario's `{}` has changed since the first run. Run this again.",
                                           printable(*part)));
            const patch::PatchedCopy copy(request_, catalogue(), proposal_.patch().files);
            is_rehearsed_ = false;
            if (const auto failure = rehearse(copy.scenario(), rerun_name(reruns + 1)))
                return failure == ExitCode::interrupted ? failure : std::nullopt;
            rehearsed_ = proposal_.patch();
            is_rehearsed_ = true;
        }
    }

    ExitCode give_account() {
        fixing::Account account{report::subject(runs_.front().run()), proposal_, runs_.front().verdict,
                                runs_.size() > 1 ? &runs_.back().verdict : nullptr, names_};
        account.is_rehearsed = is_rehearsed_ && !proposal_.withdrew();
        account.unlike_production = report::differences(runs_.back().history);
        if (account.has_patch()) {
            account.cost = fixing::resources_in_words(as_written_.manifests, objects(proposal_.patch()),
                                                      audit_options(as_written_));
            if (account.is_rehearsed)
                account.cost.append_range(fixing::measured_in_words(runs_.front().history, runs_.back().history));
        }
        fmt::print("\n{}", terminal_text(account));
        write_fix(account, folder_, options_.write);
        return account.is_proved() || account.before.decision == Decision::go ? ExitCode::go : ExitCode::no_go;
    }

    FixArguments options_;
    Site site_;
    ScenarioRequest request_{options_.path, options_.scenario.variant,
                             parse_assignments("--set", options_.scenario.assignments), site_.destination()};
    LoadedScenario as_written_ = read_scenario(request_, catalogue());
    fs::path folder_;
    std::list<StoredRun> runs_;
    std::vector<std::string> names_;  ///< Of their folders.
    fixing::Proposal proposal_;
    patch::Patch rehearsed_;  ///< The one that the last of the runs had.
    bool is_rehearsed_ = false;
};

}  // namespace

Action fix_command(CLI::App& command) {
    const auto options = std::make_shared<FixArguments>();
    command.add_option("scenario", options->path, "A file, or a folder that holds scenario.yaml.")->required();
    options->declare(command);
    command.remove_option(command.get_option("--keep"));
    command
        .add_option("--from", options->from,
                    "The folder of a run of this scenario, to begin from in place of a new one.")
        ->type_name("DIR");
    command.add_flag("--write", options->write, "Change the files too, if the patch is proved.");
    command
        .add_option("--reruns", options->reruns,
                    "At most this many runs with a patch; 0 writes one that is not proved. Default: 3.")
        ->check(CLI::Range(0, 10));
    return [options] { return Fixer(*options).run(); };
}

}  // namespace peakproof::cli
