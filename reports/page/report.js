// Draws the page from the embedded report.json. Its strings only ever become text nodes.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);

const PAGE_SIZE = 100;
const DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16",
                "float32", "float64", "complex64", "complex128"];

// Worst first. A sign says what the colour says.
const TONES = {
    failed: {sign: "✕", label: "failed"},
    waived: {sign: "!", label: "known failure"},
    unsupported: {sign: "∅", label: "unsupported"},
    passed: {sign: "✓", label: "passed"},
    sdk: {sign: "◇", label: "answered by the SDK"},
    unsettled: {sign: "?", label: "stopped at another op"},
};

// The JSON's statuses, and the passes that the SDK answered as a kind of their own.
const KINDS = {
    crash: {tone: "failed", label: "crashed"},
    timeout: {tone: "failed", label: "timed out"},
    fail: {tone: "failed", label: "failed"},
    xpass: {tone: "failed", label: "passed unexpectedly"},
    xfail: {tone: "waived", label: "failed as waived"},
    unsupported: {tone: "unsupported", label: "unsupported"},
    pass: {tone: "passed", label: "passed"},
    sdk: {tone: "sdk", label: "answered by the SDK"},
};

const byId = id => document.getElementById(id);
const numbers = new Intl.NumberFormat("en-US");
const number = value => numbers.format(value);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, valueOf) => items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);

// An element from "tag.class.class". Children that are absent or false are left out.
function make(selector, ...children) {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    element.classList.add(...classes);
    element.append(...children.flat().filter(Boolean));
    return element;
}

function button(selector, onclick, ...children) {
    return Object.assign(make(selector, ...children), {type: "button", onclick});
}

function sign(tone) {
    const element = make("span.sign", TONES[tone].sign);
    element.setAttribute("aria-hidden", "true");
    return element;
}

// The terms and values of a <dl>, without those that have no value.
function definitions(pairs) {
    return pairs.filter(([, value]) => value)
        .flatMap(([term, value]) => [make("dt", term), make("dd", value)]);
}

const code = text => text && make("code", text);

// A command's words, which a line then does not break at their hyphens.
const unbroken = command =>
    command.split(/( )/).map(word => word === " " ? word : make("span.word", word));

// ---- The results ----

const byKind = Object.fromEntries(Object.keys(KINDS).map(kind => [kind, []]));
for (const entry of report.cases) {
    entry.kind = entry.status === "pass" && entry.checked_by === "sdk" ? "sdk" : entry.status;
    byKind[entry.kind].push(entry);
}
const worstFirst = Object.values(byKind).flat();
const presentKinds = Object.keys(KINDS).filter(kind => byKind[kind].length);

const opOf = use => use.slice(0, use.lastIndexOf(":"));
const dtypeOf = use => use.slice(use.lastIndexOf(":") + 1);

// A case that went wrong at one op says nothing, good or bad, about its others.
function toneAt(entry, use) {
    const elsewhere = entry.status !== "pass" && entry.blamed && !entry.blamed.includes(use);
    return elsewhere ? "unsettled" : KINDS[entry.kind].tone;
}

// "op:dtype" → tone → cases.
function tallyCells() {
    const cells = new Map();
    for (const entry of report.cases) {
        for (const use of new Set(entry.uses)) {
            const tally = cells.get(use) ?? {};
            const tone = toneAt(entry, use);
            tally[tone] = (tally[tone] ?? 0) + 1;
            cells.set(use, tally);
        }
    }
    return cells;
}

// ---- The verdict ----

function verdict() {
    const {summary, backend, errors} = report;
    const total = plural(report.cases.length, "case");
    if (report.outcome === "nothing")
        return ["unsupported", "Nothing passed", `${backend.name} passed none of ${total}.`];
    if (report.outcome === "failed") {
        const bad = summary.fail + summary.crash + summary.timeout + summary.xpass;
        const causes = [bad && `${number(bad)} of ${total} went wrong`,
                        errors.length && `the run had ${plural(errors.length, "error")}`];
        return ["failed", "Failed", `On ${backend.name}, ${causes.filter(Boolean).join(" and ")}.`];
    }
    if (report.bench)
        return benchVerdict(report.bench);
    const gaps = summary.unsupported + summary.xfail > 0;
    const headline = `Passed${backend.simulated ? " in simulation" : ""}${gaps ? ", with gaps" : ""}`;
    const bySdk = byKind.sdk.length ? `; the SDK answered ${number(byKind.sdk.length)}` : "";
    return [gaps ? "waived" : "passed", headline,
            `${backend.name} passed ${number(byKind.pass.length)} of ${total}${bySdk}.`];
}

function drawVerdict() {
    const [tone, headline, lead] = verdict();
    document.title = `${headline}: ${report.backend.name}, tensor conformance`;
    byId("verdict").classList.add(tone);
    byId("headline").append(sign(tone), headline);
    byId("lead").append(lead);
    byId("conformance").append(report.conformance ?? "");
    for (const kind of presentKinds) {
        const {tone, label} = KINDS[kind];
        const share = make(`span.${tone}`);
        share.style.flexGrow = byKind[kind].length;
        byId("shares").append(share);
        byId("counts").append(make("li", button(`button.${tone}`, () => jumpTo({kind}), sign(tone),
                                                make("b", number(byKind[kind].length)), label)));
    }
}

// ---- What qualifies the verdict ----

function notice(id, tone, title, ...body) {
    const element = make(`section.notice.${tone}`, make("h2", title), make("div", ...body));
    byId("notices").append(Object.assign(element, {id}));
}

function describeWaiver({pattern, reason, matched}) {
    return make("li", code(pattern), ` ${reason} `,
                matched ? make("span.hint", `(${plural(matched, "case")})`)
                        : make("strong", "(matched nothing)"));
}

function drawNotices() {
    const {backend, errors, waivers} = report;
    const list = lines => make("ul", lines.map(line => make("li", line)));
    if (errors.length)
        notice("errors", "failed", "Errors", list(errors));
    if (backend.simulated)
        notice("simulation", "waived", "Simulation",
               "No device ran these cases. They are no evidence of a pass or of speed on hardware.");
    if (waivers.length)
        notice("waivers", "waived", "Waivers", make("ul", waivers.map(describeWaiver)));
    if (report.missing_gradients?.length)
        notice("gradients", "waived", "Missing gradients",
               "These are unsupported in a dtype in which their op runs: ",
               report.missing_gradients.join(", "));
    const varied = report.cases.filter(entry => entry.varies).length;
    if (varied)
        notice("varies", "waived", "Results that vary",
               `${plural(varied, "case")} did not give the same result in every run. Bits that ` +
               "vary within their bounds are no failure. ",
               button("button", () => jumpTo({search: "between runs"}), "List them"));
    if (backend.unchecked.length)
        notice("unchecked", "waived", "Memory checks not made", list(backend.unchecked));
    if (byKind.sdk.length)
        notice("sdk", "sdk", "Not the backend's work",
               `The suite's own SDK answered ${plural(byKind.sdk.length, "case")} for the backend.`);
    const blunt = sum(report.cases, entry => entry.blunt);
    if (blunt)
        notice("blunt", "sdk", "Not judged",
               `${number(blunt)} of ${number(sum(report.cases, entry => entry.elements))} output ` +
               "elements are blunt: their bounds could not tell a wrong answer from the right one.");
}

function drawRun() {
    const {backend, suite} = report;
    const joined = (...parts) => parts.filter(Boolean).join(" ");
    byId("run").append(...definitions([
        ["Backend", joined(backend.name, backend.version, `(ABI ${backend.abi_version})`)],
        ["Profile", backend.profile],
        ["Relaxations", backend.relaxations?.join(", ")],
        ["Device", backend.device],
        ["Driver", backend.driver],
        ["Started", report.started],
        ["Duration", `${report.seconds.toFixed(1)} s`],
        ["Runs of each case", report.repeat && number(report.repeat)],
        ["Suite", suite.version],
        ["Digest", code(suite.digest)],
    ]));
    if (report.command)
        byId("run").append(make("dt.row", "Command"), make("dd.row", code(unbroken(report.command))));
}

// ---- The sets ----

function setCell(set) {
    if (!set?.cases)
        return make("td");
    const tone = ["failed", "waived", "unsupported"].find(key => set[key]) ??
                 (set.conforms ? "passed" : "unsettled");
    const cell = button(`button.cell.${tone}`, () => jumpTo({search: set.obstacle ?? ""}), sign(tone),
                        number(set.passed), !set.conforms && make("small", `/${number(set.cases)}`));
    cell.title = `${set.name}: ${number(set.passed)} of ${plural(set.cases, "case")} passed`;
    return make("td", cell);
}

function drawSets() {
    if (!report.tier)
        return;
    const byName = new Map(report.sets.map(set => [set.name, set]));
    const row = name => make("tr", make("th", name), setCell(byName.get(name)),
                             DTYPES.map(dtype => setCell(byName.get(`${name}:${dtype}`))));
    byId("set-list").hidden = false;
    byId("sets").append(
        make("thead", make("tr", make("td"), ["whole", ...DTYPES].map(name => make("th", name)))),
        make("tbody", [...byName.keys()].filter(name => !name.includes(":")).map(row)));
}

// ---- The matrix ----

function filterButton(selector, target, ...children) {
    const pressed = () => element.getAttribute("aria-pressed") === "true";
    const element = button(selector, () => pressed() ? setFilter({}) : jumpTo(target), ...children);
    Object.assign(element.dataset, target);
    return element;
}

function matrixCell(op, dtype, tally) {
    if (!tally)
        return make("td");
    const tones = Object.keys(TONES).filter(tone => tally[tone]);
    const [worst] = tones;
    const mixed = tones.length > 1 && worst !== "passed" && worst !== "sdk";
    const total = sum(tones, tone => tally[tone]);
    const cell = filterButton(`button.cell.${worst}`, {op, dtype}, sign(worst), number(tally[worst]),
                              mixed && make("small", `/${number(total)}`));
    const counts = tones.map(tone => `${number(tally[tone])} ${TONES[tone].label}`);
    cell.title = `${op}, ${dtype}: ${counts.join(", ")}`;
    cell.setAttribute("aria-label", cell.title);
    return make("td", cell);
}

function drawMatrix() {
    const cells = tallyCells();
    const uses = [...cells.keys()];
    const ops = [...new Set(uses.map(opOf))].sort();
    const used = new Set(uses.map(dtypeOf));
    const dtypes = [...new Set([...DTYPES, ...used])].filter(dtype => used.has(dtype));
    const heading = (scope, target, name) =>
        Object.assign(make("th", filterButton("button", target, name)), {scope});
    const row = op => make("tr", heading("row", {op}, op),
                           dtypes.map(dtype => matrixCell(op, dtype, cells.get(`${op}:${dtype}`))));
    byId("matrix").style.setProperty("--dtypes", dtypes.length);
    byId("matrix").append(
        make("thead", make("tr", make("td"), dtypes.map(dtype => heading("col", {dtype}, dtype)))),
        make("tbody", ops.map(row)));
    for (const [tone, {label}] of Object.entries(TONES))
        byId("legend").append(make(`li.${tone}`, sign(tone), label));
}

// ---- A case ----

function mismatchRows(mismatch) {
    return [
        ["Output", [code(mismatch.output),
                    ` (${number(mismatch.wrong)} of ${plural(mismatch.total, "element")} wrong)`]],
        ["Worst element", code(mismatch.index)],
        ["Expected", code(mismatch.expected)],
        ["Actual", code(mismatch.actual)],
        ["Allowed", code(mismatch.allowed)],
    ];
}

// The spec puts code between backticks.
const withCode = text => text.split("`").map((piece, i) => i % 2 ? code(piece) : piece);

function failureRows(failure) {
    const ruleText = Object.hasOwn(report.rules, failure.rule) ? report.rules[failure.rule] : "";
    return [
        ["Diagnosis", failure.diagnosis],
        [failure.step ? `Step ${failure.step}` : "Step", code(failure.call)],
        ...(failure.mismatch ? mismatchRows(failure.mismatch) : []),
        ["Rule", failure.rule && [make("b", failure.rule), " ", ...withCode(ruleText)]],
        ["Worker log", failure.log && make("pre", failure.log)],
        ["Repeat", failure.repeat && make("pre.command", unbroken(failure.repeat))],
    ];
}

function caseDetail(entry) {
    const blunt = entry.blunt ? `, ${number(entry.blunt)} of them blunt and not judged` : "";
    const modes = Object.entries(entry.modes ?? {}).map(([mode, status]) => `${mode}: ${status}`);
    return make("dl", definitions([
        ["Cause", entry.message],
        ["Varies", entry.varies],
        ["Waiver", entry.waiver],
        ...(entry.failure ? failureRows(entry.failure) : []),
        ["Purpose", entry.about],
        ["Graph", entry.graph && graphPicture(entry.graph)],
        ["Lives", entry.graph && graphLives(entry.graph, entry.failure)],
        ["Exercises", entry.uses.join(", ")],
        ["Blamed", entry.blamed?.join(", ")],
        ["Modes", modes.join(", ")],
        ["Elements", entry.elements && number(entry.elements) + blunt],
    ]));
}

// The detail is made when it is first asked for.
function caseRow(entry) {
    const {tone, label} = KINDS[entry.kind];
    const message = entry.message || entry.varies;
    const summary = make("summary", make("span.status", sign(tone), label), make("code", entry.id),
                         message && make("span.message", message));
    const row = make(`details.${tone}`, summary);
    row.addEventListener("toggle", () => revealFault(row.appendChild(caseDetail(entry))),
                         {once: true});
    return row;
}

// ---- The list ----

let filter = {}; // op, dtype, kind, search: each may be absent
let matching = [];

function searchText(entry) {
    const {id, message, ops, about, waiver, varies, failure} = entry;
    return entry.searchText ??=
        [id, message, ops, about, waiver, varies, failure?.diagnosis, failure?.rule]
            .join(" ").toLowerCase();
}

function findMatching() {
    const {op, dtype, kind, search = ""} = filter;
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const selected = use => (!op || opOf(use) === op) && (!dtype || dtypeOf(use) === dtype);
    return (kind ? byKind[kind] : worstFirst)
        .filter(entry => (!op && !dtype) || entry.uses.some(selected))
        .filter(entry => words.every(word => searchText(entry).includes(word)));
}

function showMore() {
    const list = byId("cases");
    const start = list.childElementCount;
    list.append(...matching.slice(start, start + PAGE_SIZE).map(caseRow));
    const shown = list.childElementCount;
    const where = [filter.op, filter.dtype].filter(Boolean).join(" in ");
    byId("shown").textContent = plural(matching.length, "case") + (where && ` with ${where}`) +
                                (shown < matching.length ? `, the first ${number(shown)} shown` : "");
    byId("more").hidden = shown === matching.length;
}

function setFilter(next) {
    filter = next;
    byId("search").value = filter.search ?? "";
    byId("status").value = filter.kind ?? "";
    byId("clear").disabled = !Object.values(filter).some(Boolean);
    for (const element of byId("matrix").querySelectorAll("button")) {
        const {op, dtype} = element.dataset;
        element.setAttribute("aria-pressed", op === filter.op && dtype === filter.dtype);
    }
    matching = findMatching();
    byId("cases").replaceChildren();
    showMore();
}

function jumpTo(next) {
    setFilter(next);
    byId("case-list").scrollIntoView();
}

function drawList() {
    byId("status").append(new Option("Every status", ""),
                          ...presentKinds.map(kind => new Option(KINDS[kind].label, kind)));
    byId("status").onchange = event => setFilter({...filter, kind: event.target.value});
    byId("search").oninput = event => setFilter({...filter, search: event.target.value});
    byId("clear").onclick = () => setFilter({});
    byId("more").onclick = showMore;
    setFilter({});
}

drawVerdict();
drawNotices();
drawRun();
if (report.bench)
    drawBench(report.bench);
drawSets();
drawMatrix();
drawList();
