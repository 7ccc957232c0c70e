// The list of cases, and the causes of the failures among them.
"use strict";

const CAUSES_AT_FIRST = 8;

const wordsOf = text => text.toLowerCase().split(/\s+/).filter(Boolean);

function searchText(entry) {
    const {id, message, ops, about, waiver, varies, device, failure} = entry;
    return entry.searchText ??= [id, message, ops, about, waiver, varies, device, failure?.diagnosis,
                                 failure?.rule, failure?.mismatch?.where].join(" ").toLowerCase();
}

const isChosenUse = use =>
    (!view.op || opOf(use) === view.op) && (!view.dtype || dtypeOf(use) === view.dtype);

// Of an op and the composition that it is a part of, the one whose step failed. A case that
// blames none blames all.
function opAtFault(entry) {
    const blamed = (entry.blamed ?? []).map(opOf);
    return blamed.find(op => entry.failure?.call?.includes(`${op}(`)) ?? blamed[0] ??
           entry.ops.join(", ");
}

function findMatching() {
    const words = wordsOf(view.search);
    const is = (wanted, value) => !wanted || wanted === value;
    return worstFirst.filter(entry =>
        is(view.status, entry.kind) && is(view.case, entry.id) && is(view.waiver, entry.waiver) &&
        is(view.diagnosis, entry.failure?.diagnosis) &&
        (!view.blamed || view.blamed === opAtFault(entry)) &&
        ((!view.op && !view.dtype) || entry.uses.some(isChosenUse)) &&
        words.every(word => searchText(entry).includes(word)));
}

const measureOf = entry => view.order === "seconds" ? entry.seconds ?? 0 : budgetUsed(entry, isChosenUse);

function measureText(entry) {
    const measure = measureOf(entry);
    return view.order === "seconds" ? duration(measure) : measure >= 0 && `${shareText(measure)} of budget`;
}

// The detail is made when it is first asked for.
function caseRow(entry) {
    const {tone, label} = KINDS[entry.kind];
    const message = entry.message || entry.varies, measure = measureText(entry);
    const row = make(`details.${tone}`, make(
        "summary", make("span.status", sign(tone), label), make("code", entry.id),
        measure && make("span.measure", measure), message && make("span.message", message)));
    row.addEventListener("toggle", () => revealFault(row.appendChild(caseDetail(entry))), {once: true});
    row.open = entry.id === view.case;
    return row;
}

// The filters that have no control of their own, and those that paper would not show.
function showChips() {
    const chip = key => {
        const drop = () => {
            setView({[key]: ""});
            goTo(byId("case-list"));
        };
        const element = button("button", drop, `${key}: ${view[key]}`, make("span.on-screen", " ✕"));
        return make("li", labelled(element, `Remove the filter ${key}: ${view[key]}`));
    };
    byId("chips").replaceChildren(...CASE_FILTERS.filter(key => view[key]).map(chip));
}

function showCases() {
    let matching = findMatching();
    if (view.order)
        matching = matching.map(entry => [measureOf(entry), entry]).sort(([a], [b]) => b - a)
            .map(([, entry]) => entry);
    const isFiltered = CASE_FILTERS.some(key => view[key]);
    byId("clear").disabled = !isFiltered;
    byId("case-list").classList.toggle("unfiltered", !isFiltered && !view.order);
    showChips();
    paged(byId("cases"), matching, caseRow, PAGE_SIZE, shown => {
        byId("shown").textContent = plural(matching.length, "case") +
                                    (shown < matching.length ? `, the first ${number(shown)} shown` : "");
    });
}

// ---- Causes ----

function causeRow(entries) {
    const [first] = entries, blamed = opAtFault(first), diagnosis = first.failure?.diagnosis ?? "";
    return button("button.cause.failed", () => listCases({blamed, diagnosis, status: first.kind}),
                  make("b", sign("failed"), number(entries.length)), code(blamed || "–"),
                  make("span", diagnosis || KINDS[first.kind].label),
                  make("span.hint", first.message || first.id));
}

// The failures by the op at fault and the diagnosis, the most frequent first.
function drawCauses() {
    const failures = worstFirst.filter(entry => KINDS[entry.kind].tone === "failed");
    const causes = groupBy(failures, entry => [entry.kind, entry.failure?.diagnosis, opAtFault(entry)].join());
    byId("cause-list").hidden = !failures.length;
    paged(byId("causes"), [...causes.values()].sort((a, b) => b.length - a.length), causeRow,
          CAUSES_AT_FIRST);
}

function drawList() {
    const diagnoses = new Set(report.cases.map(entry => entry.failure?.diagnosis).filter(Boolean));
    byId("status").append(new Option("Every status", ""),
                          ...presentKinds.map(kind => new Option(KINDS[kind].label, kind)));
    byId("diagnosis").append(new Option("Every diagnosis", ""),
                             ...[...diagnoses].sort().map(name => new Option(name, name)));
    byId("diagnosis").hidden = !diagnoses.size;
    byId("clear").onclick = () => {
        setView(blank(CASE_FILTERS));
        byId("search").focus();
    };
}
