// Every page of the service works without this. It adds keys, unfolding, and a report's list of runs.
"use strict";

const PAGE_OF_RUNS = 200;
const target = () => document.getElementById(location.hash.slice(1));

function revealTarget() {
  const found = target();
  const page = found?.closest(".page") ?? document.querySelector(".page");
  if (page) document.title = page.dataset.title;
  if (!found?.id.includes("quote-")) return;
  found.closest("details")?.setAttribute("open", "");
  found.scrollIntoView({ block: "center" });
}

function pressKey(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const controls = [...document.querySelectorAll("[data-key]")];
  const control = controls.find((each) => each.dataset.key === event.key.toLowerCase() && each.offsetParent);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
}

function setUpUnfolding(button) {
  let isOpen = false;
  button.hidden = false;
  button.addEventListener("click", () => {
    isOpen = !isOpen;
    for (const fold of button.closest("section").querySelectorAll("details")) fold.open = isOpen;
    button.textContent = isOpen ? "Fold all" : "Unfold all";
  });
}

// Unknown values come last in both directions.
function byColumn(column, direction) {
  const key = (row) => row.cells[column].dataset.order ?? row.cells[column].textContent;
  return (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === "" || b === "") return (a === "") - (b === "");
    return direction * (isNaN(a - b) ? a.localeCompare(b) : a - b);
  };
}

// A report has no server to filter by, so each number's runs were listed when it was written.
function setUpRunList(list) {
  const [body, search, scope, count, more] = ["tbody", "input", "[data-scope]", "[data-count]", "[data-more]"].map(
    (selector) => list.querySelector(selector),
  );
  const all = [...body.rows];
  let [rows, limit] = [all, PAGE_OF_RUNS];

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => row.textContent.toLowerCase().includes(word)));
    body.replaceChildren(...found.slice(0, limit));
    count.textContent = found.length.toLocaleString("en");
    more.hidden = found.length <= limit;
  }

  function choose() {
    const { rows: numbers, title } = target()?.matches(".list") ? target().dataset : {};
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
  search.addEventListener("input", draw);
  addEventListener("hashchange", choose);
  choose();
}

document.querySelectorAll("[data-unfold]").forEach(setUpUnfolding);
document.querySelectorAll("[data-run-list]").forEach(setUpRunList);
addEventListener("keydown", pressKey);
addEventListener("hashchange", revealTarget);
revealTarget();
