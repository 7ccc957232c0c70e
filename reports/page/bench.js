// Draws the timings of `bench`.
"use strict";

const SERIES_COLOURS = 4;
const RATIO_REACH = 3; // the axis of ratios runs from 2^-3 to 2^3

const digits = value => String(Number(value.toPrecision(3)));
const percent = share => `${Math.round(100 * share)}%`;
const times = ratio => `${ratio.toFixed(2)}×`;

function duration(seconds) {
    const [scale, unit] = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"]].find(([least]) => seconds >= least)
                          ?? [1e-9, "ns"];
    return `${digits(seconds / scale)} ${unit}`;
}

function rateText(unit, rate) {
    return {bytes: `${digits(rate / 1e9)} GB/s`, flops: `${digits(rate / 1e9)} GFLOP/s`,
            ids: `${duration(1 / rate)} per id`, nodes: `${duration(1 / rate)} per node`}[unit];
}

// A mark on a track, between two shares of its width.
function mark(selector, from, to) {
    const element = make(selector);
    element.style.left = `${100 * Math.min(from, to)}%`;
    element.style.width = `${100 * Math.abs(to - from)}%`;
    return element;
}

function benchVerdict({backends, workloads}) {
    const timed = workloads.filter(workload => workload.timings[0].median).length;
    const [subject, ...peers] = backends.map(backend => backend.name);
    const simulated = backends.some(backend => backend.simulated);
    return [simulated || timed < workloads.length ? "waived" : "passed",
            simulated ? "A simulation: no evidence of speed" : "Checked and timed",
            `${subject} ran ${number(timed)} of ${plural(workloads.length, "workload")}` +
            `${peers.length ? `, against ${peers.join(" and ")}` : ""}.`];
}

function groupRow(group) {
    const place = ratio => Math.min(1, Math.max(0, (1 + Math.log2(ratio) / RATIO_REACH) / 2));
    const bar = group.ratio &&
                mark(`span.fill.${group.ratio < 1 ? "failed" : "passed"}`, 0.5, place(group.ratio));
    const notes = [group.ratio && `least ${times(group.least_ratio)}`,
                   `${group.compared} of ${group.workloads} compared`,
                   group.share && `${percent(group.share)} of the limit`];
    return make("div.entrant", make("span", group.name),
                make("div.rail", bar, mark("span.limit", 0.5, 0.5)),
                make("span", make("b", group.ratio ? times(group.ratio) : "–"),
                     make("span.hint", ` ${notes.filter(Boolean).join(" · ")}`)));
}

function timingLane(workload, timing, index, backend, limit, reach) {
    if (!timing.median)
        return make(`div.entrant.untimed.${KINDS[timing.status].tone}`, make("span", backend.name),
                    make("span.reason", `${KINDS[timing.status].label}: ${timing.message}`));
    const [fast, slow] = timing.quartiles.map(seconds => workload.amount / seconds / reach);
    const figures = [`(spread ${percent(timing.spread)})`, rateText(workload.unit, timing.rate),
                     timing.share && `${percent(timing.share)} of the limit`];
    return make("div.entrant", make("span", backend.name),
                make("div.rail",
                     mark(`span.fill.series-${index % SERIES_COLOURS}`, 0, timing.rate / reach),
                     mark("span.whisker", slow, fast),
                     limit && mark("span.limit", limit.rate / reach, limit.rate / reach)),
                make("span.figures", make("b", duration(timing.median)),
                     ` ${figures.filter(Boolean).join(" · ")}`,
                     make("code.form", timing.form)));
}

function workloadChart(bench, workload) {
    const limit = bench.limits.find(({name}) => name === workload.limit);
    const fastest = workload.timings.filter(timing => timing.median)
        .map(timing => workload.amount / timing.quartiles[0]);
    const reach = Math.max(limit?.rate ?? 0, ...fastest);
    const ratio = workload.ratio &&
                  make(`b.ratio.${workload.ratio < 1 ? "failed" : "passed"}`, times(workload.ratio));
    return make("div.workload",
                make("p", ratio, code(workload.id), make("span.hint", ` ${workload.about ?? ""}`)),
                workload.timings.map((timing, index) =>
                    timingLane(workload, timing, index, bench.backends[index], limit, reach)));
}

function drawBench(bench) {
    const describe = ({name, version, device, driver, simulated}) =>
        [name, [version, device, driver, simulated && "a simulation"].filter(Boolean).join(", ") || "–"];
    const limits = bench.limits.map(({name, unit, rate, backend}) =>
        [name, `${rateText(unit, rate)}, by ${backend}`]);
    byId("op-list").hidden = byId("claim").hidden = true;
    byId("bench").hidden = false;
    byId("bench").append(
        make("p.hint", "The geometric mean of the fastest peer's time over that of " +
             `${bench.backends[0].name}, on a logarithmic axis from 1/8 to 8. Right of the line, ` +
             `${bench.backends[0].name} is faster.`),
        make("div.panel.chart.groups", bench.groups.map(groupRow)),
        make("p.hint", "Below, a bar is the median rate, so longer is faster. Its whisker spans " +
             "the quartiles, and the upright line is the measured limit."),
        ...bench.groups.flatMap(({name}) => [
            make("h3", name),
            make("div.panel.chart", bench.workloads.filter(({group}) => group === name)
                .map(workload => workloadChart(bench, workload)))]),
        make("h3", "Backends and limits"),
        make("dl", definitions([["Threads", String(bench.threads)], ...bench.backends.map(describe),
                                ...limits])));
}
