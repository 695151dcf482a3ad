#include <fmt/ranges.h>

#include "harness/report/formats.hpp"
#include "support/text.hpp"

namespace peakproof::report {
namespace {

constexpr std::size_t most_lanes = 1000;
constexpr std::size_t most_open_lanes = 100;

/// The stretches in which a pod that had been Ready was not, and had not been asked to go.
std::vector<Span> lost_readiness(const Pod& pod, Span whole) {
    std::vector<Span> spans;
    bool lost = false;
    for (const auto* state : pod.states) {
        if (!pod.ready || state->at <= *pod.ready) continue;
        const bool unready = !state->ready && !state->terminating && !state->gone;
        if (unready && !lost) spans.push_back({state->at, whole.to});
        if (!unready && lost) spans.back().to = std::min(state->at, whole.to);
        // A Job's pod stops being Ready as it finishes.
        if (lost && state->gone && state->owner_kind == "Job") spans.pop_back();
        lost = unready;
    }
    std::erase_if(spans, [&](Span span) { return span.to <= whole.from || span.from >= whole.to; });
    return spans;
}

struct PodLife {
    const Pod* pod = nullptr;
    /// What a check found. The report blames no pod by itself, so the two cannot disagree.
    const NewPods::Judged* judged = nullptr;
    std::vector<Span> unready;

    std::optional<Span> failing() const { return judged != nullptr ? judged->failing : std::nullopt; }
    Duration time_unready() const {
        return std::ranges::fold_left(unready | std::views::transform(&Span::length), Duration{}, std::plus());
    }
    bool in_trouble() const {
        const bool stuck = !pod->ready && !pod->terminating && !pod->last->trouble.empty() && !pod->gone;
        return failing() || !unready.empty() || pod->last->restarts > 0 || stuck;
    }
    std::string failing_words() const {
        if (judged == nullptr) return "–";
        return judged->failing ? format_duration(judged->failing->length()) : judged->served ? "no" : "unknown";
    }
    std::string unready_words() const {
        if (unready.empty()) return pod->ready ? "no" : "–";
        return fmt::format("{}, for {}", counted(std::ssize(unready), "time"), format_duration(time_unready()));
    }
};

/// By name and uid. Where two checks judged one pod, the one that blames it.
auto judged_pods(const Verdict& verdict) {
    std::map<std::pair<std::string_view, std::string_view>, const NewPods::Judged*> judged;
    for (const auto& check : verdict.checks) {
        const auto* shown = std::get_if<NewPods>(&check.exhibit);
        if (shown == nullptr) continue;
        for (const auto& pod : shown->pods) {
            auto& kept = judged[{pod.name, pod.uid}];
            if (kept == nullptr || pod.failing) kept = &pod;
        }
    }
    return judged;
}

std::string life_words(const History& history, const Pod& pod) {
    std::vector<std::string> steps;
    for (const auto& [name, at] : {std::pair("scheduled", pod.scheduled),
                                   {"started", pod.started},
                                   {"Ready", pod.ready},
                                   {"first good answer", pod.first_ok()},
                                   {"terminating", pod.terminating},
                                   {"gone", pod.gone}}) {
        if (at) steps.push_back(fmt::format("{} {}", name, moment(history, *at)));
    }
    if (pod.last->restarts > 0) steps.push_back(counted(pod.last->restarts, "restart"));
    if (!pod.last->trouble.empty()) steps.push_back(pod.last->trouble);
    return fmt::format("{}: {}", pod.name(), fmt::join(steps, ", "));
}

Markup lane(const History& history, const PodLife& life) {
    const auto& pod = *life.pod;
    const Span whole = timeline(history);
    Markup bars;
    const auto bar = [&](const char* kind, std::optional<Duration> from, Duration to) {
        if (from && *from <= to && whole.overlaps({*from, to}))
            bars += Markup::of(R"(<i class="{}" style="{}"></i>)", {kind, position_style({*from, to}, whole)});
    };
    // Each step runs to the pod's end, and the next is drawn over it.
    const Duration end = pod.gone.value_or(whole.to);
    bar("pending", pod.appeared, end);
    bar("scheduled", pod.scheduled, end);
    bar("starting", pod.started, end);
    bar("ready", pod.ready, end);
    // One that never answered well did not recover just because requests stopped.
    if (const auto failing = life.failing()) bar("failing", failing->from, pod.first_ok() ? failing->to : end);
    for (const Span span : life.unready) bar("unready", span.from, span.to);
    bar("terminating", pod.terminating, end);
    if (const auto served = pod.first_ok(); served && pod.appeared > whole.from) bar("served", served, *served);
    return Markup::of(R"(<div class="lane{}" title="{}"><span>{}</span><div>{}</div></div>)",
                      {pod.last->restarts > 0 ? " restarted" : "", life_words(history, pod), pod.name(), bars});
}

Markup ruler(Span whole) {
    Duration step = 10s;
    for (const Duration wider : std::initializer_list<Duration>{30s, 1min, 5min, 10min, 30min, 1h, 6h, 24h, 120h}) {
        if (whole.length() / step > 8) step = wider;
    }
    Markup ticks;
    for (Duration at = whole.from; at < whole.to - step / 3; at += step) {
        ticks +=
            Markup::of(R"(<b style="{}">{}</b>)", {position_style({at, at}, whole), format_moment(at - whole.from)});
    }
    return Markup::of(R"(<div class="lane ruler"><span></span><div>{}</div></div>)", {ticks});
}

Section pod_table(const History& history, const std::vector<PodLife>& lives) {
    Section table{.head = {"Pod", "Ready, but failing", "Lost Ready", "Restarts", "Started", "Ready",
                           "First good answer", "Terminating", "Gone"}};
    const auto at = [&](std::optional<Duration> step) { return step ? moment(history, *step) : "–"; };
    for (const auto& life : lives) {
        const auto& pod = *life.pod;
        table.rows.push_back(
            {{pod.name(), life.failing_words(), life.unready_words(), format_count(pod.last->restarts), at(pod.started),
              pod.ready ? at(pod.ready) : "never", at(pod.first_ok()), at(pod.terminating), at(pod.gone)},
             life.in_trouble() ? Row::Tone::bad : Row::Tone::plain});
    }
    return table;
}

Markup workload_lanes(const History& history, const Workload& workload, std::vector<PodLife> lives, std::size_t room) {
    const Span whole = timeline(history);
    const auto troubled = std::ranges::count_if(lives, &PodLife::in_trouble);
    auto count = counted(std::ssize(lives), "pod");
    if (troubled > 0) count += fmt::format(", {} in trouble", format_count(troubled));
    if (lives.size() > room) {
        std::ranges::stable_partition(lives, &PodLife::in_trouble);
        lives.resize(room);
        count += fmt::format("; {} shown, those in trouble first", room);
    }
    Markup lanes = ruler(whole);
    for (const auto& life : lives) lanes += lane(history, life);
    std::ranges::stable_sort(lives, std::greater(), [](const PodLife& life) {
        return std::pair(life.in_trouble(), life.failing().value_or(Span{}).length() + life.time_unready());
    });
    const bool eventful = troubled > 0 || workload.changes(whole).size() > 1;
    return Markup::of(
        "<details{}><summary>{} <small>{}</small></summary>{}"
        "<details class=\"times\"><summary>Each pod's times</summary>{}</details></details>\n",
        {eventful && lives.size() <= most_open_lanes ? " open" : "", workload.name, count, lanes,
         html_table(pod_table(history, lives))});
}

}  // namespace

Markup position_style(Span part, Span whole) {
    const auto percent = [&](Duration at) {
        return 100 *
               ratio((std::clamp(at, whole.from, whole.to) - whole.from).count(), whole.length().count()).value_or(0);
    };
    return fmt::format("left:{:.2f}%;width:{:.2f}%", percent(part.from), percent(part.to) - percent(part.from));
}

Markup pod_lanes(const History& history, const Verdict& verdict, const Workloads& workloads) {
    const Span whole = timeline(history);
    auto judged = judged_pods(verdict);
    Markup groups;
    for (const auto& workload : std::views::values(workloads)) {
        std::vector<PodLife> lives;
        for (const auto& pod : workload.pods) {
            if (pod.gone.value_or(whole.to) > whole.from && pod.appeared < whole.to)
                lives.push_back({&pod, judged[{pod.name(), pod.last->uid}], lost_readiness(pod, whole)});
        }
        if (!lives.empty())
            groups +=
                workload_lanes(history, workload, std::move(lives), std::max(most_lanes / workloads.size(), 10UZ));
    }
    if (groups.empty()) return {};
    const bool asked = std::ranges::any_of(
        verdict.checks, [](const CheckResult& check) { return std::holds_alternative<NewPods>(check.exhibit); });
    return Markup::of(
        R"(<section id="pods"><h2>Each pod's life</h2><p class="key"><span><i class="pending"></i>waiting</span>
<span><i class="scheduled"></i>scheduled</span> <span><i class="starting"></i>started</span> <span><i class="ready"></i>Ready</span>
{}<span><i class="unready"></i>lost Ready</span> <span><i class="served"></i>first good answer</span>
<span><i class="terminating"></i>terminating</span></p>{}</section>)",
        {asked ? Markup::of(R"(<span><i class="failing"></i>Ready, but failing</span> )") : Markup(), groups});
}

}  // namespace peakproof::report
