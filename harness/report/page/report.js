/**
 * @typedef {"main" | "second" | "wanted" | "bad" | "warning" | "limit" | "stack"} Role
 * @typedef {{label: string, role: Role, thousandths: (number | null)[]}} Series
 * @typedef {{title: string, unit: string, series: Series[]}} Chart
 * @typedef {{name: string, from: number, to: number}} Fault
 * @typedef {{step: number, faults: Fault[], charts: Chart[]}} ChartData
 */
"use strict";

// Paper cannot be clicked. Lanes stay as they are, since there may be a thousand.
addEventListener("beforeprint", () => {
    for (const part of document.querySelectorAll("#trust details")) part.setAttribute("open", "");
});

(() => {
    const holder = document.getElementById("charts");
    if (!holder) return;
    /** @type {ChartData} */
    const data = JSON.parse(document.getElementById("chart-data")?.textContent ?? "");
    const links = [...document.querySelectorAll("a[data-at]")];
    /** @param {Element} link */
    const momentOf = (link) => Number(link.getAttribute("data-at"));
    const failures = links.filter((link) => link.closest(".fail")).map(momentOf);
    const times = (data.charts[0]?.series[0].thousandths ?? []).map((_, index) => index * data.step);
    const end = Math.max(times.at(-1) ?? 0, 1);
    const height = 132;
    /** @type {uPlot[]} */
    const plots = [];

    /**
     * Read at each draw, so that charts follow dark mode and printing.
     * @param {string} name
     */
    const colour = (name) => () => getComputedStyle(holder).getPropertyValue(`--${name}`);

    /** @param {number} seconds */
    const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

    /** @param {number} value @param {string} unit */
    const amount = (value, unit) =>
        `${value.toLocaleString("en", {maximumFractionDigits: value < 10 ? 1 : 0})} ${unit}`.trim();

    /** @param {number} min @param {number} max */
    function zoom(min, max) {
        for (const plot of plots) plot.setScale("x", {min, max});
    }

    /** @param {uPlot} plot */
    function shadeFaults(plot) {
        const {ctx, bbox} = plot;
        const scale = uPlot.pxRatio;
        /** @param {number} at */
        const x = (at) => Math.min(Math.max(plot.valToPos(at, "x", true), bbox.left), bbox.left + bbox.width);
        ctx.save();
        ctx.font = `${11 * scale}px system-ui, sans-serif`;
        ctx.textAlign = "left";
        ctx.textBaseline = "bottom";
        let labelledTo = 0;
        for (const fault of data.faults.toSorted((one, other) => one.from - other.from)) {
            const [left, right] = [x(fault.from), x(fault.to)];
            ctx.fillStyle = colour("fault")();
            ctx.fillRect(left, bbox.top, Math.max(0, right - left - 2 * scale), bbox.height);
            if (right <= left || left < labelledTo || plot !== plots[0]) continue;
            ctx.fillStyle = colour("muted")();
            const width = ctx.measureText(`${fault.name} `).width;
            const start = Math.max(labelledTo, Math.min(left, ctx.canvas.width - width));
            ctx.fillText(fault.name, start, bbox.top - 2 * scale);
            labelledTo = start + width;
        }
        ctx.fillStyle = colour("bad")();
        for (const at of failures) {
            if (x(at) === plot.valToPos(at, "x", true)) ctx.fillRect(x(at), bbox.top, scale, bbox.height);
        }
        ctx.restore();
    }

    /**
     * Each layer of a stack is drawn at the running total, the highest first, while the legend gives its own value.
     * @param {Chart} chart
     * @returns {{style: uPlot.Series, values: (number | null)[]}[]}
     */
    function linesOf(chart) {
        const total = times.map(() => 0);
        const lines = chart.series.map(({label, role, thousandths}, place) => {
            const own = thousandths.map((value) => (value === null ? null : value / 1000));
            const stacked = role === "stack";
            const stroke = colour(stacked ? `stack-${place}` : role);
            const highest = Math.max(...own.map((value) => value ?? 0));
            const alone = [...own.keys()].filter((at) => own[at] !== null && (own[at - 1] ?? own[at + 1] ?? null) === null);
            /** @type {uPlot.Series} */
            const style = {
                label,
                stroke,
                fill: stacked ? stroke : role === "bad" ? colour("bad-wash") : undefined,
                width: role === "main" ? 2 : 1.5,
                dash: role === "limit" || role === "wanted" ? [6, 4] : undefined,
                paths: uPlot.paths.stepped?.({align: 1}),
                // A value with none beside it makes no line.
                points: {show: false, size: 5, fill: stroke, filter: () => (alone.length > 0 ? alone : null)},
                value: (_plot, _value, _series, index) => {
                    const value = index === null ? highest : own[index];
                    return value === null ? "–" : `${index === null && role !== "limit" ? "max " : ""}${amount(value, chart.unit)}`;
                },
            };
            return {stacked, style, values: stacked ? own.map((value, index) => (total[index] += value ?? 0)) : own};
        });
        return [...lines.filter((line) => line.stacked).reverse(), ...lines.filter((line) => !line.stacked)];
    }

    /** @param {Chart} chart @param {HTMLElement} parent */
    function draw(chart, parent) {
        const lines = linesOf(chart);
        const first = plots.length === 0;
        /** @type {uPlot.Axis} */
        const axis = {
            stroke: colour("muted"),
            font: "11px system-ui, sans-serif",
            grid: {stroke: colour("line"), width: 1},
            ticks: {show: false},
        };
        const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 864000];
        /** @type {uPlot.Options} */
        const options = {
            title: chart.title,
            width: parent.clientWidth,
            height: height + (first ? 14 : 0),
            padding: [first ? 20 : 6, 14, 0, 0],
            scales: {x: {time: false}, y: {range: (_plot, _min, max) => [0, Math.max(max ?? 0, 1) * 1.08]}},
            axes: [
                {...axis, size: 24, incrs: steps, values: (_plot, ticks) => ticks.map(clock)},
                {...axis, size: 62, space: 26, values: (_plot, ticks) => ticks.map((tick) => amount(tick, chart.unit))},
            ],
            series: [{label: "at", value: (_plot, at) => (at === null ? "–" : clock(at))}, ...lines.map((line) => line.style)],
            cursor: {y: false, sync: {key: "timeline"}, points: {show: false}},
            hooks: {drawAxes: [shadeFaults]},
        };
        plots.push(new uPlot(options, [times, ...lines.map((line) => line.values)], parent));
    }

    for (const chart of data.charts) draw(chart, holder);

    const refresh = () => {
        for (const plot of plots) plot.batch(() => plot.setSize({width: holder.clientWidth, height: plot.height}));
    };
    new ResizeObserver(refresh).observe(holder);
    for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", refresh);
    document.getElementById("whole-run")?.addEventListener("click", () => zoom(0, end));

    for (const link of links) {
        link.addEventListener("click", () => {
            const at = momentOf(link);
            const reach = 30 * data.step;
            for (const plot of plots) {
                plot.batch(() => plot.setScale("x", {min: Math.max(0, at - reach), max: Math.min(end, at + reach)}));
                plot.setCursor({left: plot.valToPos(at - (at % data.step), "x"), top: 1});
            }
        });
    }
})();
