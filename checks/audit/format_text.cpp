#include <algorithm>

#include <fmt/ranges.h>

#include "checks/audit/formats.hpp"
#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string aligned(const Table& table) {
    const auto width = [](const std::string& cell) {
        return static_cast<std::size_t>(std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; }));
    };
    std::vector<std::size_t> widths(table.front().size());
    for (const auto& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], width(row[column]));
    }
    std::string text;
    for (const auto& row : table) {
        std::string line = "  ";
        for (std::size_t column = 0; column < row.size(); ++column)
            line.append(row[column]).append(widths[column] - width(row[column]) + 3, ' ');
        text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    }
    return text;
}

// Names come from manifests, and must not be able to drive the terminal.
std::string printable_lines(const std::string& text) {
    return fmt::to_string(fmt::join(split(text, '\n') | std::views::transform(printable), "\n"));
}

std::string provenance(const Figure& figure) {
    if (figure.origin == Origin::given) return "given";
    return fmt::format("{}: {}", figure.origin == Origin::by_default ? "default" : name_of(figure.origin), figure.note);
}

std::string limit_line(const Budget& budget) {
    const auto term = [](const Figure& figure) {
        return fmt::format("{} ({})", shown(figure.value), provenance(figure));
    };
    if (budget.is_pooler)
        return fmt::format("Pooler {}: accepts {} clients", budget.name, term(budget.max_connections));
    return fmt::format("Database {}: {} usable = limit {} − reserved {}", budget.name, shown(budget.usable),
                       term(budget.max_connections), term(budget.reserved));
}

std::string row_name(const BudgetRow& row, const Report& report) {
    const auto& label = report.workloads[row.workload_index].label;
    return row.container.empty() ? label : label + "/" + row.container;
}

std::string sources_of(const BudgetRow& row, const Report& report) {
    auto text = fmt::format("  {}: pool {} ({})", row_name(row, report), shown(row.pool.value), provenance(row.pool));
    if (row.processes.value != 1 || !row.processes.note.empty())
        text += fmt::format(" × {} ({})", shown(row.processes.value), provenance(row.processes));
    text += fmt::format("; replicas {} ({})", shown(row.replicas.value), provenance(row.replicas));
    if (!row.guess.what.empty() && row.per_pod()) text += "; guessed: " + row.guess.what;
    return text + (row.assumed ? "; assumed to use this database\n" : "\n");
}

std::string budget_text(const Budget& budget, const Report& report) {
    const bool is_over = !budget.changes.empty() || exceeds(budget.known_demand.terminating, budget.usable);
    Table table{{"pods × connections", "at maximum", "with surge", "with terminating",
                 is_over ? "pools that fit together" : "largest safe pool", "or replicas"}};
    std::vector<std::string> totals{budget.rests_on_guess() ? "total, on a guess" : "total"};
    std::string sources;
    for (const auto& row : budget.rows) {
        const auto working = [&](Count Demand::* stage) {
            return fmt::format("{} × {} = {}", shown(row.pods.*stage), shown(row.per_pod()),
                               shown(row.connections.*stage));
        };
        const auto size = [&](Count count) {
            if (!count && is_over && row.pool.value) return std::string("none");
            return shown(count) + (count && row.overflow.value > 0 ? " with overflow" : "");
        };
        auto safe = size(row.safe_pool);
        if (row.safe_pool_with_surge > row.safe_pool)
            safe += fmt::format(" ({} with surge alone)", shown(row.safe_pool_with_surge));
        table.push_back({row_name(row, report), working(&Demand::peak), working(&Demand::surge),
                         working(&Demand::terminating), safe,
                         !row.safe_replicas && is_over && budget.demand.surge ? "none" : shown(row.safe_replicas)});
        sources += sources_of(row, report);
    }
    for (const auto stage : {&Demand::peak, &Demand::surge, &Demand::terminating}) {
        const auto known = budget.known_demand.*stage;
        const bool is_bound = !(budget.demand.*stage) && known != 0;
        totals.push_back((is_bound ? "at least " + shown(known) : shown(budget.demand.*stage)) +
                         (exceeds(known, budget.usable) ? " OVER" : ""));
    }
    table.push_back(std::move(totals));
    for (const auto& user : budget.users) {
        sources += fmt::format("  the user of {}: {} with surge, against its own limit of {} ({})\n",
                               budget.rows[user.rows.front()].workload, shown(user.known_demand.surge),
                               shown(user.limit.value), provenance(user.limit));
    }
    return fmt::format("\n{}\n{}\n{}", limit_line(budget), aligned(table), sources);
}

// An address that is built into an image, or fetched as the pod starts, is in no manifest.
std::string uncounted_text(const Report& report) {
    if (report.uncounted.empty()) return {};
    return fmt::format("\nIn no budget, as no manifest shows them a database: {}. If one has a pool, pass --pool.\n",
                       listed(report.uncounted));
}

std::string workloads_text(const std::vector<WorkloadSummary>& workloads) {
    Table table{{"workload", "kind", "replicas", "with surge", "with terminating"}};
    for (const auto& workload : workloads) {
        auto replicas = shown(workload.pods.peak);
        if (workload.min_replicas != workload.pods.peak)
            replicas = fmt::format("{} to {}", shown(workload.min_replicas), replicas);
        table.push_back(
            {workload.label, workload.kind, replicas, shown(workload.pods.surge), shown(workload.pods.terminating)});
    }
    return "\n" + aligned(table);
}

std::string_view label_of(const Finding& finding) {
    return finding.is_question ? "question" : name_of(finding.severity);
}

std::string tally(const Report& report) {
    std::vector<std::string> counts;
    for (const std::string_view label : {"error", "question", "warning", "note"}) {
        if (const auto count = std::ranges::count(report.findings, label, label_of))
            counts.push_back(counted(count, label));
    }
    return fmt::format("{}  {}, {}: {}\n", decision_word(report.verdict),
                       counted(std::ssize(report.workloads), "workload"),
                       counted(std::ranges::count(report.budgets, false, &Budget::is_pooler), "database"),
                       counts.empty() ? "no findings" : fmt::format("{}", fmt::join(counts, ", ")));
}

}  // namespace

std::string as_text(const Report& report) {
    auto text = tally(report);
    if (!report.workloads.empty()) text += workloads_text(report.workloads);
    for (const auto& budget : report.budgets) text += budget_text(budget, report);
    text += uncounted_text(report);
    for (const auto& finding : report.findings) {
        text += fmt::format("\n{}: {} [{}]\n    {}\n    Fix: {}\n", finding.where.to_string(), label_of(finding),
                            finding.rule, finding.message, finding.fix);
    }
    if (!report.suppressed.empty()) text += '\n';
    for (const auto& finding : report.suppressed)
        text += fmt::format("{}: suppressed [{}]: {}\n", finding.where.to_string(), finding.rule,
                            finding.suppressed_because);
    std::vector<std::string> kinds;
    kinds.reserve(report.passed_over.size());
    for (const auto& [kind, count] : report.passed_over) kinds.push_back(fmt::format("{} {}", shown(count), kind));
    if (!kinds.empty()) text += fmt::format("\nPassed over: {}.\n", fmt::join(kinds, ", "));
    return printable_lines(text);
}

std::string as_text(const std::vector<Difference>& differences) {
    auto text = fmt::format("{}  {}, of which {} would change behaviour under load\n",
                            decision_word(verdict_on(differences)), counted(std::ssize(differences), "difference"),
                            std::ranges::count_if(differences, &Difference::matters));
    const auto same_workload = [](const Difference& one, const Difference& next) {
        return one.workload == next.workload;
    };
    for (const auto group : differences | std::views::chunk_by(same_workload)) {
        Table table{{"", "", group.front().workload, "staging", "prod"}};
        for (const auto& difference : group) {
            const auto* mark = difference.unknown ? "?" : difference.one_sided ? "!!" : "!";
            table.push_back({difference.unknown || difference.matters() ? mark : "",
                             std::string(name_of(difference.category)), difference.setting, difference.left,
                             difference.right});
        }
        text += "\n" + aligned(table);
    }
    if (!differences.empty())
        text +=
            "\n!! one side sets it, the other leaves it to a default   ! changes behaviour   ? cannot be compared\n";
    return printable_lines(text);
}

}  // namespace peakproof::audit
