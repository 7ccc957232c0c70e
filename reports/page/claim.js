// What the run comes to: the verdict, the claim, the sets, and how to repeat it.
"use strict";

const isShard = () => report.selection?.shards > 1;

// [tone, headline, lead]
function outcome() {
    const {summary, backend, errors} = report;
    const total = plural(report.cases.length, "case");
    const bad = summary.fail + summary.crash + summary.timeout + summary.xpass;
    if (report.partial)
        return ["failed", "Incomplete", `The run stopped early: ${report.partial}.`];
    if (report.outcome === "nothing")
        return ["unsupported", "Nothing passed", `${backend.name} passed none of ${total}.`];
    if (report.outcome === "failed")
        return ["failed", "Failed", `On ${backend.name}, ${joined(" and ",
            bad && `${number(bad)} of ${total} went wrong`,
            errors.length && `the run had ${plural(errors.length, "error")}`)}.`];
    if (report.bench)
        return benchVerdict(report.bench);
    const gaps = summary.unsupported + summary.xfail > 0;
    const headline = `Passed${backend.simulated ? " in simulation" : ""}${gaps ? ", with gaps" : ""}`;
    const bySdk = byKind.sdk.length ? `; the SDK answered ${number(byKind.sdk.length)}` : "";
    return [gaps ? "waived" : "passed", headline,
            `${backend.name} passed ${number(byKind.pass.length)} of ${total}${bySdk}.`];
}

function drawVerdict() {
    const {backend, suite, selection, started} = report;
    const [tone, verdict, lead] = outcome();
    const headline = verdict + (isShard() ? ` (shard ${selection.shard} of ${selection.shards})` : "");
    document.title = `${headline}: ${backend.name}, tensor conformance`;
    byId("verdict").classList.add(tone);
    byId("headline").append(sign(tone), headline);
    byId("lead").append(lead);
    byId("identity").append(joined(" · ", joined(" ", backend.name, backend.version), backend.device,
                                   `${backend.profile} profile`,
                                   suite.version && `suite ${suite.version}`, started?.slice(0, 10)));
    for (const kind of presentKinds) {
        const {tone, label} = KINDS[kind];
        const share = make(`span.${tone}`);
        share.style.flexGrow = byKind[kind].length;
        byId("shares").append(share);
        byId("counts").append(make("li", button(`button.${tone}`, () => listCases({status: kind}),
                                                sign(tone), make("b", number(byKind[kind].length)),
                                                label)));
    }
}

// ---- The claim ----

function whyNoClaim() {
    const {partial, selection, cases, tier} = report;
    const held = joined(" of the ", number(cases.length), selection && number(selection.cases));
    if (partial)
        return `None. The run is incomplete: this report holds ${held} cases.`;
    if (isShard())
        return `None. A shard is only a part of a run: this one holds ${held} cases. ` +
               `A claim needs all ${selection.shards} shards, merged.`;
    return tier ? "" : "None. A claim needs a whole tier of the shipped suite, and this run is not one.";
}

const toneOfSet = set => set.conforms ? "passed"
    : ["failed", "waived", "unsupported"].find(key => set[key]) ?? "unsettled";

const describeSet = set =>
    `${set.name}: ${set.conforms ? "conforms" : "does not conform"}; ` +
    joined(", ", `${number(set.passed)} of ${plural(set.cases, "case")} passed`,
           ...["failed", "waived", "unsupported"].map(key => set[key] && `${number(set[key])} ${key}`));

function setTile(set) {
    const tone = toneOfSet(set);
    const parts = report.sets.filter(part => part.cases && part.name.startsWith(`${set.name}:`));
    const met = parts.filter(part => part.conforms).length;
    const standing = !set.conforms ? (met ? `in ${met} of ${parts.length} dtypes` : "not met")
                   : 2 * set.by_sdk > set.passed ? "mostly by the SDK" : "conforms";
    return make(`li.${tone}`, sign(tone), make("b", set.name),
                make("small", joined(", ", standing, set.required && "required")),
                make("small", set.conforms ? plural(set.cases, "case")
                                           : `${number(set.cases - set.passed)} did not pass`));
}

function setCell(set) {
    if (!set?.cases)
        return make("td");
    const tone = toneOfSet(set);
    const choose = () => listCases(set.obstacle ? {case: set.obstacle} : {});
    const count = set.conforms ? number(set.cases)
                               : [number(set.cases - set.passed), make("small", `/${number(set.cases)}`)];
    return make("td", labelled(button(`button.cell.${tone}`, choose, sign(tone), count), describeSet(set)));
}

function drawClaim() {
    const refusal = whyNoClaim();
    byId("conformance").append(refusal || report.conformance);
    if (refusal)
        return;
    const byName = new Map(report.sets.map(set => [set.name, set]));
    const wholes = report.sets.filter(set => set.cases && !set.name.includes(":"));
    const heading = (scope, name) => Object.assign(make("th", name), {scope});
    const row = set => make("tr", heading("row", set.name), setCell(set),
                            DTYPES.map(dtype => setCell(byName.get(`${set.name}:${dtype}`))));
    byId("claimed-sets").append(...wholes.map(setTile));
    byId("set-list").hidden = false;
    byId("sets").append(
        make("thead", make("tr", make("td"), ["whole", ...DTYPES].map(name => heading("col", name)))),
        make("tbody", wholes.map(row)));
    moveByArrows(byId("sets"));
}

// ---- The run ----

function drawRun() {
    const {backend, suite, selection, options, parts} = report;
    const lasted = seconds => `${seconds.toFixed(1)} s`;
    const devices = new Set(report.cases.map(entry => entry.device).filter(Boolean));
    const list = byId("run");
    list.append(...definitions([
        ["Backend", joined(" ", backend.name, backend.version, `(ABI ${backend.abi_version})`)],
        ["Profile", backend.profile],
        ["Device", backend.device],
        ["Driver", backend.driver],
        ["Spread over", [...devices].sort().join(", ")],
        ["Options", options && make("ul", options.map(option => make("li", code(option))))],
        ["Started", report.started],
        ["Duration", lasted(report.seconds)],
        ["Runs of each case", report.repeat && number(report.repeat)],
        ["Suite", suite.version],
        ["Digest of its files", code(suite.digest)],
        ["Selection", selection && joined(", ", plural(selection.cases, "case"),
                                          selection.tier && `the ${selection.tier} tier`,
                                          isShard() && `in ${selection.shards} shards`)],
        ["Digest of its ids", code(selection?.digest)],
    ]));
    const row = (term, value) => list.append(make("dt.row", term), make("dd.row", value));
    if (report.command)
        row("Command", code(unbroken(report.command)));
    if (parts) {
        const items = make("ul");
        row(`Made of ${plural(parts.length, "run")}`, items);
        paged(items, parts, part => make("li", code(part.command), make(
            "span.hint", ` (${joined(", ", part.started, lasted(part.seconds ?? 0))})`)), 16);
    }
}
