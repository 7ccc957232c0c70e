// All that qualifies the verdict: waivers, relaxations, and what the run could not show.
"use strict";

const NOTICE_PAGE = 200; // lines of one notice, at first. Printing draws them all.

const RELAXATIONS = {
    flush_to_zero: "Subnormal numbers may become zero (rule N12).",
    tf32: "The float32 inputs of a matrix product may be rounded to 11 bits (rule N13).",
    fast_math: "Functions in float32 may have the errors of fast intrinsics (rule N14).",
    narrow_64: "64-bit data may be held and computed in 32 bits (rule N15).",
};

function notice(id, tone, title, ...body) {
    byId("notices").append(Object.assign(
        make(`section.notice.${tone}`, make("h3", title), make("div", ...body)), {id}));
}

function listNotice(id, tone, title, items, describe = line => line) {
    if (!items.length)
        return;
    const list = make("ul");
    notice(id, tone, title, list);
    addEventListener("beforeprint", paged(list, items, item => make("li", describe(item)), NOTICE_PAGE));
}

// The entries of the known-failures file that give one reason. A case that they match may be
// unsupported, or pass by chance, and is then not among those that they `waived`.
function describeWaivers(reason, waivers, waived = []) {
    const matched = sum(waivers, waiver => waiver.matched);
    const patterns = waivers.map(waiver => waiver.pattern + (waiver.matched || !matched ? ""
                                                             : " (matched nothing)"));
    return [`${reason} `,
            waived.length ? button("button.link", () => listCases({waiver: reason}),
                                   plural(waived.length, "case"))
                          : make("strong", matched ? "(no case needed it)" : "(matched nothing)"),
            make("code.patterns", patterns.join(",  "))];
}

function drawWaivers() {
    const {waivers, backend} = report, byReason = groupBy(report.cases, entry => entry.waiver);
    listNotice("waivers", "waived", "Known failures", [...groupBy(waivers, waiver => waiver.reason)],
               ([reason, entries]) => describeWaivers(reason, entries, byReason.get(reason)));
    listNotice("relaxations", "waived", "Declared relaxations", backend.relaxations ?? [],
               name => [code(name), ` ${RELAXATIONS[name] ?? ""}`]);
    if (!waivers.length && !backend.relaxations?.length)
        notice("no-waivers", "unsettled", "No waivers",
               "No failure is waived, and the backend declares no relaxation.");
}

function drawLimits() {
    const {backend, cases} = report;
    const listThem = filter => button("button.link.on-screen", () => listCases(filter), "List them");
    if (backend.simulated)
        notice("simulation", "waived", "Simulation",
               "No device ran these cases. They are no evidence of a pass or of speed on hardware.");
    if (byKind.unsupported.length)
        notice("declined", "waived", "Unsupported",
               `The backend declined ${plural(byKind.unsupported.length, "case")}, which is never a pass. `,
               listThem({status: "unsupported"}));
    if (report.missing_gradients?.length)
        notice("gradients", "waived", "Missing gradients",
               "These are unsupported in a dtype in which their op runs: ",
               report.missing_gradients.join(", "));
    const varied = cases.filter(entry => entry.varies).length;
    if (varied)
        notice("varies", "waived", "Results that vary",
               `${plural(varied, "case")} did not give the same result in every run. Bits that ` +
               "vary within their bounds are no failure. ", listThem({search: "between runs"}));
    listNotice("unchecked", "waived", "Memory checks not made", backend.unchecked);
    if (byKind.sdk.length)
        notice("sdk", "sdk", "Not the backend's work",
               `The suite's own SDK answered ${plural(byKind.sdk.length, "case")} for the backend. `,
               listThem({status: "sdk"}));
    const blunt = sum(cases, entry => entry.blunt);
    if (blunt)
        notice("blunt", "sdk", "Not judged",
               `${number(blunt)} of ${number(sum(cases, entry => entry.elements))} output ` +
               "elements are blunt: their bounds could not tell a wrong answer from the right one.");
}

function drawNotices() {
    listNotice("errors", "failed", "Errors", report.errors.filter(error => error !== report.partial));
    drawWaivers();
    drawLimits();
}
