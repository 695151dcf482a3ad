#pragma once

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

/// Files findings under one rule, and honours the annotations that suppress it.
class Reporter {
public:
    Reporter(const Rule& rule, Report& report) : rule_(rule), report_(report) {}

    void add(const Workload& workload, const yaml::Location& where, std::string message, std::string fix);
    /// For a finding that another object is the cause of. `workload` may be null.
    void add(const Object* object, const Workload* workload, const yaml::Location& where, std::string message,
             std::string fix);

private:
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
std::span<const Rule> probe_rules();
std::span<const Rule> draining_rules();
std::span<const Rule> autoscaling_rules();
std::span<const Rule> kafka_rules();
std::span<const Rule> disruption_rules();
std::span<const Rule> redis_rules();

const std::vector<Rule>& all_rules();

}  // namespace peakproof::audit
