// A report's list of runs, which has no server to filter, sort or search for it. It uses app.js.
"use strict";

const PAGE_OF_RUNS = 200;
const LEAD_CHARS = 50;
const LINE_CHARS = 200;

// Unknown values come last in both directions.
function byColumn(column, direction) {
  const key = (row) => row.cells[column].dataset.order ?? row.cells[column].textContent;
  return (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === "" || b === "") return (a === "") - (b === "");
    return direction * (isNaN(a - b) ? a.localeCompare(b) : a - b);
  };
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Return the first step that holds the text, with its line. Only a report in one file has the steps at hand.
function findStep(row, text) {
  const page = document.getElementById(row.querySelector("a").hash.slice(1))?.closest(".page");
  for (const passage of page?.querySelectorAll(".steps pre") ?? []) {
    const content = passage.textContent;
    const at = content.toLowerCase().indexOf(text);
    if (at < 0) continue;
    const start = Math.max(content.lastIndexOf("\n", at) + 1, at - LEAD_CHARS);
    return { step: passage.closest("li"), line: content.slice(start, start + LINE_CHARS).split("\n")[0] };
  }
  return null;
}

function hitRow(row, { step, line }) {
  const link = element("a", element("b", `Step ${step.querySelector(".number").textContent}`), " ", element("code", line));
  link.href = `#${step.id}`;
  const cell = element("td", link);
  cell.colSpan = row.cells.length;
  const made = element("tr", cell);
  made.className = "hit";
  return made;
}

// The list that the reader last saw. In a folder each run is another document, and some browsers give each file its
// own storage, so it travels in the tab's name.
function rememberList(addresses) {
  window.name = JSON.stringify({ report: reportFolder(), back: location.href, addresses });
}

function recallList() {
  const list = window.name.startsWith('{"report"') ? JSON.parse(window.name) : null;
  const isOurs = list && [list.back, ...list.addresses].every((address) => address.startsWith(reportFolder()));
  return isOurs ? list : null;
}

function reportFolder() {
  return new URL(".", location.href).href;
}

// Each number's runs were listed when the report was written.
function setUpRunList(list) {
  const [body, search, scope, count, more, none] = [
    "tbody", "input", "[data-scope]", "[data-count]", "[data-more]", "[data-none]",
  ].map((selector) => list.querySelector(selector));
  const all = [...body.rows];
  const linkOf = (row) => row.querySelector("a");
  const tops = new Map(all.map((row) => [row, linkOf(row).getAttribute("href")]));
  let [rows, found, limit, chosen] = [all, all, PAGE_OF_RUNS, undefined];

  function draw() {
    const text = search.value.trim().toLowerCase();
    const isNamed = (row) => text.split(/\s+/).every((word) => row.textContent.toLowerCase().includes(word));
    const hits = new Map(rows.map((row) => [row, isNamed(row) ? null : findStep(row, text)]));
    found = rows.filter((row) => hits.get(row) || isNamed(row));
    for (const row of found) linkOf(row).href = hits.get(row) ? `#${hits.get(row).step.id}` : tops.get(row);
    const shown = found.slice(0, limit).flatMap((row) => (hits.get(row) ? [row, hitRow(row, hits.get(row))] : [row]));
    body.replaceChildren(...shown);
    count.textContent = found.length.toLocaleString("en");
    [more.hidden, none.hidden] = [found.length <= limit, found.length > 0];
  }

  // Coming back to the same list leaves its search and order as they were.
  function choose() {
    const isOnThisPage = !list.closest(".page") || list.closest(".page").contains(target());
    const wanted = target()?.matches(".list") ? target() : null;
    if (chosen !== undefined && (!isOnThisPage || wanted === chosen)) return;
    chosen = wanted;
    const { rows: numbers, title } = wanted?.dataset ?? {};
    rows = numbers === undefined ? all : numbers.split(" ").filter(Boolean).map((number) => all[number]);
    [scope.hidden, scope.textContent, search.value, limit] = [!title, `Only ${title}.`, "", PAGE_OF_RUNS];
    list.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    draw();
  }

  function sort(heading) {
    const isDown = heading.ariaSort === "ascending";
    list.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.ariaSort = isDown ? "descending" : "ascending";
    rows = rows.toSorted(byColumn(heading.cellIndex, isDown ? -1 : 1));
    draw();
  }

  for (const heading of list.querySelectorAll("thead th")) heading.addEventListener("click", () => sort(heading));
  more.addEventListener("click", () => {
    limit += PAGE_OF_RUNS;
    draw();
  });
  body.addEventListener("click", () => rememberList(found.map((row) => linkOf(row).href)));
  search.addEventListener("input", draw);
  addEventListener("hashchange", choose);
  choose();
}

// Make a run's previous, next and way back follow the list that it was opened from, and not that of all runs.
function followList() {
  const trail = (target()?.closest(".page") ?? document.querySelector("main")).querySelector(".trail");
  const list = recallList();
  const row = trail && list ? list.addresses.findIndex((address) => address.includes(trail.dataset.page)) : -1;
  if (row < 0) return;
  trail.querySelector("[rel=up]").href = list.back;
  trail.querySelector("[data-position]").textContent = `${row + 1} of ${list.addresses.length.toLocaleString("en")}`;
  for (const [relation, address] of [["prev", list.addresses[row - 1]], ["next", list.addresses[row + 1]]]) {
    const link = trail.querySelector(`[rel=${relation}]`);
    if (address) link.href = address;
    else link.removeAttribute("href");
  }
}

document.querySelectorAll("[data-run-list]").forEach(setUpRunList);
addEventListener("hashchange", followList);
followList();
