/**
 * @typedef {"main" | "second" | "wanted" | "bad" | "warning" | "limit" | "stack"} Role
 * @typedef {{label: string, role: Role, thousandths: (number | null)[]}} Series
 * @typedef {{title: string, unit: string, series: Series[]}} Chart
 * @typedef {{name: string, from: number, to: number}} Fault
 * @typedef {{step: number, faults: Fault[], charts: Chart[]}} ChartData
 * @typedef {{stacked: boolean, style: uPlot.Series, own: (number | null)[]}} Line
 */
"use strict";

// Paper cannot be clicked. Folded lanes stay so, since there may be a thousand.
addEventListener("beforeprint", () => {
    for (const part of document.querySelectorAll("#trust details, .times")) part.setAttribute("open", "");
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
    const fewestSteps = 4;
    const shortestDrag = 16; // Pixels. Less is a tap, which moves the readout.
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

    /** @returns {[number, number]} */
    const shown = () => [plots[0].scales.x.min ?? 0, plots[0].scales.x.max ?? end];

    /**
     * Shows a stretch of that length, moved as far as it must be to lie within the run.
     * @param {number} from @param {number} to
     */
    function zoom(from, to) {
        const length = Math.min(Math.max(to - from, fewestSteps * data.step), end);
        const min = Math.min(Math.max((from + to - length) / 2, 0), end - length);
        for (const plot of plots) plot.batch(() => plot.setScale("x", {min, max: min + length}));
    }

    /**
     * uPlot knows only the mouse. A finger that goes up or down still scrolls the page.
     * @param {uPlot} plot
     */
    function zoomByTouch(plot) {
        /** @type {number | null} */
        let start = null;
        /** @param {PointerEvent} event */
        const leftOf = (event) => Math.min(Math.max(event.clientX - plot.over.getBoundingClientRect().left, 0), plot.over.clientWidth);
        /** @param {number} left @param {number} width */
        const select = (left, width) => plot.setSelect({left, width, top: 0, height: plot.over.clientHeight}, false);
        const stop = () => {
            if (start !== null) select(0, 0);
            start = null;
        };
        plot.over.addEventListener("pointerdown", (event) => {
            stop();
            if (event.pointerType === "touch" && event.isPrimary) start = leftOf(event);
        });
        plot.over.addEventListener("pointermove", (event) => {
            if (start !== null) select(Math.min(start, leftOf(event)), Math.abs(leftOf(event) - start));
        });
        plot.over.addEventListener("pointerup", (event) => {
            const ends = [start ?? leftOf(event), leftOf(event)].toSorted((one, other) => one - other);
            stop();
            if (ends[1] - ends[0] >= shortestDrag) zoom(plot.posToVal(ends[0], "x"), plot.posToVal(ends[1], "x"));
        });
        plot.over.addEventListener("pointercancel", stop);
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
     * Each layer of a stack is drawn at the total of itself and those shown below it; the legend gives its own value.
     * @param {Line[]} lines @param {(place: number) => boolean} isShown
     * @returns {uPlot.AlignedData}
     */
    function heightsOf(lines, isShown) {
        const total = times.map(() => 0);
        const heights = [...lines.entries()].reverse().map(([place, {stacked, own}]) =>
            stacked && isShown(place) ? own.map((value, index) => (total[index] += value ?? 0)) : own);
        return [times, ...heights.reverse()];
    }

    /**
     * In the order of drawing, which puts a stack's highest layer first.
     * @param {Chart} chart
     * @returns {Line[]}
     */
    function linesOf(chart) {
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
            return {stacked, style, own};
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
            scales: {x: {time: false}, y: {range: (_plot, min, max) => [Math.min(min ?? 0, 0), Math.max(max ?? 0, 1) * 1.08]}},
            axes: [
                {...axis, size: 24, incrs: steps, values: (_plot, ticks) => ticks.map(clock)},
                {...axis, size: 62, space: 26, values: (_plot, ticks) => ticks.map((tick) => amount(tick, chart.unit))},
            ],
            series: [{label: "at", value: (_plot, at) => (at === null ? "–" : clock(at))}, ...lines.map((line) => line.style)],
            cursor: {
                y: false,
                sync: {key: "timeline"},
                points: {show: false},
                // A value is drawn from its own time until the next, so the nearest point is not the one under the cursor.
                dataIdx: (_plot, _series, _nearest, at) => Math.min(Math.max(Math.floor(at / data.step), 0), times.length - 1),
            },
            hooks: {drawAxes: [shadeFaults], setSeries: [restack], setScale: [sayWhatIsShown]},
        };
        const plot = new uPlot(options, heightsOf(lines, () => true), parent);
        plots.push(plot);
        zoomByTouch(plot);

        function restack() {
            const [min, max] = shown();
            plot.setData(heightsOf(lines, (place) => plot.series[place + 1].show ?? true), false);
            plot.setScale("x", {min, max});
        }
    }

    function sayWhatIsShown() {
        const [from, to] = shown();
        const label = document.getElementById("shown");
        if (label) label.textContent = from > 0 || to < end ? `${clock(from)} to ${clock(to)}` : "";
    }

    for (const [place, chart] of data.charts.entries()) draw(chart, document.getElementById(`chart-${place}`) ?? holder);

    const refresh = () => {
        for (const plot of plots) plot.batch(() => plot.setSize({width: holder.clientWidth, height: plot.height}));
    };
    new ResizeObserver(refresh).observe(holder);
    for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", refresh);

    // How far each button moves the two ends, in lengths of what is shown.
    const moves = {"zoom-in": [0.25, -0.25], "zoom-out": [-0.5, 0.5], earlier: [-0.5, -0.5], later: [0.5, 0.5]};
    for (const [id, [left, right]] of Object.entries(moves)) {
        document.getElementById(id)?.addEventListener("click", () => {
            const [from, to] = shown();
            zoom(from + left * (to - from), to + right * (to - from));
        });
    }
    document.getElementById("whole-run")?.addEventListener("click", () => zoom(0, end));

    // Paper gets the whole run and every line, and the screen is then put back as it was.
    addEventListener("beforeprint", () => {
        const [from, to] = shown();
        const hidden = plots.flatMap((plot) => [...plot.series.keys()].filter((at) => !plot.series[at].show).map((at) => ({plot, at})));
        /** @param {boolean} show */
        const showHidden = (show) => {
            for (const {plot, at} of hidden) plot.batch(() => plot.setSeries(at, {show}));
        };
        showHidden(true);
        zoom(0, end);
        for (const plot of plots) plot.setCursor({left: -10, top: -10});
        addEventListener("afterprint", () => {
            showHidden(false);
            zoom(from, to);
        }, {once: true});
    });

    for (const link of links) {
        link.addEventListener("click", () => {
            const at = momentOf(link);
            const reach = 30 * data.step;
            zoom(at - reach, at + reach);
            for (const plot of plots) plot.setCursor({left: plot.valToPos(at - (at % data.step) + data.step / 2, "x"), top: 1});
        });
    }
})();
