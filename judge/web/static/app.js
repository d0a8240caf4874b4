// Every page of the service works without this. It adds keys and unfolding.
"use strict";

const target = () => document.getElementById(location.hash.slice(1));

function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  element.scrollIntoView({ block: "center" });
}

function revealTarget() {
  const found = target();
  const page = found?.closest(".page") ?? document.querySelector(".page");
  if (page) document.title = page.dataset.title;
  // What a search found may lie deep in the step that the address names.
  const match = document.getElementById(document.querySelector("[data-found]")?.dataset.found);
  if (match && found?.contains(match)) reveal(match);
  else if (/(quote|cut)-\d+$/.test(found?.id)) reveal(found);
}

function pressKey(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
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

document.querySelectorAll("[data-unfold]").forEach(setUpUnfolding);
addEventListener("keydown", pressKey);
addEventListener("hashchange", revealTarget);
// Once the browser has done its own scrolling to the address.
addEventListener("load", () => requestAnimationFrame(revealTarget));
revealTarget();
