#pragma once

#include <map>

#include "harness/undo/undo.hpp"

namespace peakproof {

inline constexpr auto journal_name = "peakproof-journal";

/// A ConfigMap of undos. There is one to a namespace, so it is also the lock against a second run;
/// and it owns all else that the run creates, which goes when it goes.
class Journal {
public:
    /// With a `uid` it is one run's journal, and a later run's is not touched: a CLI may wake long after its own has
    /// gone.
    Journal(kube::Client cluster, std::string name_space, std::string uid = {});

    std::string path() const;
    std::string lease_path() const;
    bool exists() const { return find().has_value(); }

    void store(const std::string& key, const Undo& undo) const;
    void erase(const std::string& key) const;
    std::map<std::string, Undo> entries() const;  ///< Oldest first.

    /// Takes back the entries of one fault, or all, newest first. Returns the conflicts, whose entries stay.
    std::vector<std::string> revert_entries(const std::optional<std::string>& fault, const RunSql& sql) const;

    /// Deletes the journal and all that it owns. Its pods end in the background.
    void close() const;

    /// Tells the guardian to undo everything, and a CLI that wakes up to give up.
    void abandon() const;

private:
    using Entries = std::vector<std::pair<std::string, Undo>>;

    std::vector<std::string> revert_in_turn(Entries owed, const RunSql& sql) const;
    std::optional<json::value> find() const;
    void write(const std::string& key, const json::value& text) const;
    json::object identity() const;

    kube::Client cluster_;
    std::string name_space_;
    std::string uid_;
};

inline constexpr auto abandoned_pointer = "/metadata/annotations/peakproof.dev~1abandoned";

}  // namespace peakproof
