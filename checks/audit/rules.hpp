#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "checks/audit/model.hpp"

namespace peakproof::audit {

/// What the rules look at.
struct Subject {
    const Model& model;
    const std::vector<Budget>& budgets;
    std::vector<bool> uses_database;  ///< By workload index.
};

struct Rule;

inline constexpr std::string_view suppression_prefix = "ignore.peakproof.dev/";

/// A message with a gap for names. Findings of one rule with the same wording become one, which lists them all.
struct Wording {
    std::string before;
    std::string detail;  ///< It follows this name, in brackets.
    std::string after = ".";
    std::string fix;  ///< WORKLOAD becomes the workload's name, if there is only one.
};

/// Files findings under one rule, and honours the annotations that suppress it.
class Reporter {
public:
    Reporter(const Rule& rule, Report& report) : rule_(rule), report_(report) {}

    void add(const Workload& workload, const yaml::Location& where, std::string message, std::string fix);
    /// For a finding that another object is the cause of. `workload` may be null.
    void add(const Object* object, const Workload* workload, const yaml::Location& where, std::string message,
             std::string fix);

    void add_shared(const Workload& workload, const yaml::Location& where, const Wording& wording);
    void add_shared(const Autoscaler& scaler, const yaml::Location& where, const Wording& wording);
    void add_shared(const Object& object, const Wording& wording, const Workload* workload = nullptr,
                    const yaml::Location& where = {});
    /// Files the shared findings.
    void finish();

    bool has_questions() const;  ///< From the rules before this one.

private:
    struct Group {
        Finding finding;
        Wording wording;
        std::vector<std::pair<std::string, std::vector<std::string>>> names;  ///< With each detail.
        std::map<std::string, std::size_t> detail_index;
        std::set<std::string> seen;
    };

    Finding finding_about(const Object* object, const Workload* workload, const yaml::Location& where) const;
    void share(Finding finding, const std::string& name, const Wording& wording);

    std::vector<Group> groups_;
    std::map<std::string, std::size_t> group_index_;
    const Rule& rule_;
    Report& report_;
};

/// A question keeps the audit from passing until it is answered. A doubt is a question that a suppression answers.
enum class Standing { advice, arithmetic, question, doubt };

struct Rule {
    std::string_view id;
    Severity severity;
    void (*check)(const Subject&, Reporter&);
    std::string_view summary;
    Standing standing = Standing::advice;

    bool can_be_suppressed() const { return standing == Standing::advice || standing == Standing::doubt; }
    bool is_question() const { return standing == Standing::question || standing == Standing::doubt; }
};

// These make a rule's check from a function of one thing.

template <void (*Check)(const Workload&, Reporter&)>
void each_workload(const Subject& subject, Reporter& reporter) {
    for (const auto& workload : subject.model.workloads) {
        if (workload.max_replicas.value != 0) Check(workload, reporter);
    }
}

template <void (*Check)(const Autoscaler&, const Model&, Reporter&)>
void each_autoscaler(const Subject& subject, Reporter& reporter) {
    for (const auto& scaler : subject.model.autoscalers) Check(scaler, subject.model, reporter);
}

template <void (*Check)(const Budget&, const Model&, Reporter&)>
void each_budget(const Subject& subject, Reporter& reporter) {
    for (const auto& budget : subject.budgets) Check(budget, subject.model, reporter);
}

std::span<const Rule> budget_rules();
std::span<const Rule> question_rules();
std::span<const Rule> unread_rules();
std::span<const Rule> wiring_rules();
std::span<const Rule> keda_rules();
std::span<const Rule> probe_rules();
std::span<const Rule> draining_rules();
std::span<const Rule> autoscaling_rules();
std::span<const Rule> kafka_rules();
std::span<const Rule> disruption_rules();
std::span<const Rule> redis_rules();

const std::vector<Rule>& all_rules();

/// Whether it is an application that runs all the time, and is not said to do without a database.
bool may_be_client(const Workload& workload);

/// Whether an operator or a release makes pods whose labels the audit does not know.
bool has_unread_pods(const Model& model);

}  // namespace peakproof::audit
