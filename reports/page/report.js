// Draws the page. This script comes after all the others.
"use strict";

function drawContents() {
    const sections = document.querySelectorAll("main > section:not([hidden], #claim, #notice-list)");
    byId("contents").append(
        ...[...sections].map(section => button("button", () => goTo(section),
                                               section.querySelector("h2").textContent)),
        button("button", () => print(), "Print"));
}

function drawPage(json) {
    takeReport(json);
    drawVerdict();
    drawClaim();
    drawNotices();
    if (report.bench)
        drawBench(report.bench);
    drawCauses();
    drawMatrix();
    drawList();
    drawRun();
    drawContents();
    document.querySelector("main").removeAttribute("aria-busy");
    startView();
    byId("trouble").hidden = true;
}

function showTrouble(error) {
    byId("trouble").textContent = `This page could not be drawn (${error}). It needs a browser of ` +
                                  "2023 or later. report.json holds the same results.";
    throw error;
}

async function openPage({type, textContent}) {
    drawPage(type === "application/json" ? textContent : await inflated(textContent));
}

openPage(byId("data")).catch(showTrouble);
