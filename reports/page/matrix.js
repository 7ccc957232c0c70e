// The table of ops and dtypes: outcomes, and the share of the budget used.
"use strict";

const GAPS = ["failed", "waived", "unsupported"];

let matrixOps, matrixDtypes;

// "op:dtype" → {tally: tone → cases, shares: of the budget, one for each case that has one}
function tallyCells() {
    const cells = new Map();
    for (const entry of report.cases) {
        entry.uses.forEach((use, i) => {
            const cell = cells.get(use) ?? cells.set(use, {use, tally: {}, shares: []}).get(use);
            const tone = toneAt(entry, use), share = entry.budget_used?.[i] ?? null;
            cell.tally[tone] = (cell.tally[tone] ?? 0) + 1;
            if (share !== null)
                cell.shares.push(share);
        });
    }
    return cells;
}

// The largest and the median share of the budget in these cells, or null if they have none.
function spread(cells) {
    const shares = Float64Array.from(cells.flatMap(cell => cell.shares)).sort();
    return shares.length ? {most: shares.at(-1), median: shares[shares.length >> 1]} : null;
}

const describeSpread = ({most, median}) =>
    `at most ${shareText(most)} of the budget, ${shareText(median)} in the median case`;

function withSpread(element, {most, median}) {
    const width = share => `${100 * Math.min(share, 1)}%`;
    element.style.cssText = `--most: ${width(most)}; --median: ${width(median)}`;
    return element;
}

function filterButton(selector, target, ...children) {
    const choose = () => element.ariaPressed === "true" ? setView({op: "", dtype: ""})
        : listCases({...target, order: view.cells === "budget" ? "budget" : ""});
    const element = button(selector, choose, ...children);
    Object.assign(element.dataset, target);
    return element;
}

function matrixCell(op, dtype, cell) {
    if (!cell)
        return make("td");
    const {tally} = cell, tones = Object.keys(TONES).filter(tone => tally[tone]), [worst] = tones;
    const label = `${op}, ${dtype}: ` +
                  tones.map(tone => `${number(tally[tone])} ${TONES[tone].label}`).join(", ");
    const draw = (more, ...children) =>
        filterButton(`button.cell.${worst}${more}`, {op, dtype}, sign(worst), ...children);
    if (view.cells === "budget") {
        const used = spread([cell]);
        return make("td", used ? labelled(withSpread(draw(".share", shareText(used.most)), used),
                                          `${label}; ${describeSpread(used)}`)
                               : labelled(draw("", worst === "passed" ? "exact" : "–"), label));
    }
    const total = GAPS.includes(worst) && tones.length > 1 && sum(tones, tone => tally[tone]);
    return make("td", labelled(draw("", number(tally[worst]),
                                    total && make("small", `/${number(total)}`)), label));
}

function budgetCell({op, cells, hasGaps}) {
    const used = spread(cells);
    if (!used) {
        const isExact = !hasGaps && cells.some(cell => cell.tally.passed);
        return make("td.budget-column", make("span.budget.exact", isExact ? "exact" : "–"));
    }
    const element = button(`button.budget.${used.most > 1 ? "failed" : "sdk"}`,
                           () => listCases({op, order: "budget"}),
                           withSpread(make("span.meter"), used), shareText(used.most));
    return make("td.budget-column", labelled(element, `${op}: ${describeSpread(used)}`));
}

// A long name breaks at its underscores.
function matrixHeading(scope, target, name) {
    const words = name.split(/(?=_)/).flatMap((word, i) => [i && make("wbr"), word]);
    return Object.assign(make("th", filterButton("button", target, ...words)), {scope});
}

function matrixRow(row) {
    const cellOf = dtype => row.cells.find(cell => cell.use === `${row.op}:${dtype}`);
    return make("tr", matrixHeading("row", {op: row.op}, row.op), budgetCell(row),
                matrixDtypes.map(dtype => matrixCell(row.op, dtype, cellOf(dtype))));
}

function showOps() {
    const words = wordsOf(view.ops);
    const rows = matrixOps.filter(({op, hasGaps}) => (hasGaps || view.only !== "gaps") &&
                                                     words.every(word => op.toLowerCase().includes(word)));
    byId("matrix").tBodies[0].replaceChildren(...rows.map(matrixRow));
    byId("ops-shown").textContent = rows.length === matrixOps.length
        ? "" : `${number(rows.length)} of ${plural(matrixOps.length, "op")}`;
    moveByArrows(byId("matrix"));
}

function markChosenCell() {
    for (const element of byId("matrix").querySelectorAll("[data-op], [data-dtype]")) {
        const {op = "", dtype = ""} = element.dataset;
        element.ariaPressed = op === view.op && dtype === view.dtype ? "true" : null;
    }
}

// Ops that failed come first, then those with other gaps.
function drawMatrix() {
    const cells = [...tallyCells().values()];
    const used = new Set(cells.map(cell => dtypeOf(cell.use)));
    matrixDtypes = [...new Set([...DTYPES, ...used])].filter(dtype => used.has(dtype));
    matrixOps = [...groupBy(cells, cell => opOf(cell.use))].map(([op, cells]) => {
        const gap = GAPS.findIndex(tone => cells.some(cell => cell.tally[tone]));
        return {op, cells, hasGaps: gap >= 0, rank: gap < 0 ? GAPS.length : gap};
    }).sort((a, b) => a.rank - b.rank || (a.op < b.op ? -1 : 1));
    byId("matrix").style.setProperty("--dtypes", matrixDtypes.length);
    byId("matrix").append(
        make("thead", make("tr", make("td"),
                           Object.assign(make("th.budget-column", "budget used"), {scope: "col"}),
                           matrixDtypes.map(dtype => matrixHeading("col", {dtype}, dtype)))),
        make("tbody"));
    byId("legend").append(
        ...Object.entries(TONES).map(([tone, {label}]) => make(`li.${tone}`, sign(tone), label)),
        make("li.sdk", withSpread(make("span.meter"), {most: 0.7, median: 0.3}),
             "the median case, and the worst"));
}
