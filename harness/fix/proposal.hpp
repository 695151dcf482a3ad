#pragma once

#include <span>

#include "harness/fix/situation.hpp"
#include "harness/patch/patch.hpp"

namespace peakproof::fixing {

/// What the user's files would make of some changes.
class Preview {
public:
    virtual ~Preview() = default;
    virtual patch::Patch patch(std::span<const patch::Change> changes) = 0;
    /// As `Situation::objects`.
    virtual std::vector<yaml::Node> objects(const patch::Patch& patch) = 0;
    /// False also where a forecast cannot tell.
    virtual bool likely_fails(const patch::Patch& patch) = 0;
};

/// A problem, and the option that is in the patch for it.
struct Chosen {
    std::string cause;
    std::string found;
    Option option;
};

/// A problem that the patch leaves to a person.
struct Declined {
    std::string cause;
    std::string found;
    std::string advice;
    std::string snippet;  ///< Where a setting would mend it, but could not be edited.
};

/// The patch so far. It grows with each run that is shown to it.
class Proposal {
public:
    /// Takes up the first run, or a run of the patch so far. Returns whether there is now something new to rehearse.
    bool take_up(Situation& situation, Preview& preview);
    /// For a run that is the last: notes what is still wrong, and changes only what hides a leak.
    void close(Situation& situation, Preview& preview);

    const std::vector<Chosen>& chosen() const { return chosen_; }
    /// As of the last run.
    const std::vector<Declined>& declined() const { return declined_; }
    /// It has a placement for each step of `chosen`, in order.
    const patch::Patch& patch() const { return patch_; }
    /// Whether a change was taken out again, so that the patch is not the one that was last rehearsed.
    bool withdrew() const { return withdrew_; }

private:
    bool withdraw_leaks(Situation& situation, Preview& preview);

    std::vector<Chosen> chosen_;
    std::vector<Declined> declined_;
    patch::Patch patch_;
    bool withdrew_ = false;
};

}  // namespace peakproof::fixing
