#pragma once

#include <string>
#include <vector>

#include "harness/fix/proposal.hpp"

namespace peakproof::fixing {

/// What became of `peakproof fix`, for people and for programs.
struct Account {
    std::string scenario;
    const Proposal& proposal;
    const Verdict& before;
    const Verdict* after = nullptr;  ///< Of the last rerun, if one got as far as a verdict.
    std::vector<std::string> runs;   ///< The names of their folders. The first is the run without the patch.
    std::vector<std::string> cost;
    bool is_rehearsed = false;  ///< `after` is of the patch as it now stands.
    std::vector<std::string> unlike_production;

    bool has_patch() const { return !proposal.patch().files.empty(); }
    bool is_proved() const {
        return has_patch() && is_rehearsed && after != nullptr && after->decision == Decision::go;
    }
    /// One sentence, which begins with the word that a reader looks for.
    std::string status() const;
};

std::string terminal_text(const Account& account);
/// The body of a pull request.
std::string markdown_text(const Account& account);
std::string json_text(const Account& account);

}  // namespace peakproof::fixing
