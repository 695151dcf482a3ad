#pragma once

// The reference. Summaries and keys come from the code that they describe, and the rest from texts/.

#include <string>
#include <vector>

#include "harness/reference/key_table.hpp"

namespace peakproof {
struct Catalogue;
}

namespace peakproof::reference {

enum class Kind { check, fault, key, rule, cause };

/// Other topics of one kind, as in "It can fail with: …".
struct Related {
    std::string lead;
    Kind kind;
    std::vector<std::string> names;
};

/// Whatever `peakproof explain` can be asked about. Its texts are plain, but for `code`.
struct Topic {
    Kind kind;
    std::string name;
    std::string group;  ///< For a cause or a rule, the heading that it stands under.
    std::string summary;
    std::string example;  ///< A part of a scenario.
    std::vector<Key> keys;
    std::vector<std::string> notes;  ///< Paragraphs.
    std::vector<Related> related;
    std::vector<std::string> pages;  ///< Of the manual, such as faults.md#faults-on-nodes.
};

/// Those of one kind, and of one group, stand together.
std::vector<Topic> all_topics(const Catalogue& catalogue);

/// Case does not matter, and nor does `-` for `_`. Throws BadInput, with a suggestion, if there is none.
std::vector<Topic> topics_named(const std::string& name, const std::vector<Topic>& topics);

}  // namespace peakproof::reference
