"use strict";
// Sorting and filtering. Without this script the page still shows everything, in the program's order.

const list = document.getElementById("rule-list");
const rules = list ? Array.from(list.tBodies[0].rows) : [];
const controls = document.querySelector(".controls");
const filter = document.getElementById("filter");
const outcome = document.getElementById("outcome");
const textOf = (rule) => [...rule.querySelectorAll(".words > :not(.samples)")].map((part) => part.textContent).join(" ");
const texts = new Map(rules.map((rule) => [rule, textOf(rule).toLowerCase()]));

function sortBy(heading) {
  const key = heading.dataset.key;
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : key === "place";
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const [known, unknown] = [true, false].map((has) => rules.filter((rule) => key in rule.dataset === has));
  known.sort((a, b) => (a.dataset[key] - b.dataset[key]) * (ascending ? 1 : -1));
  list.tBodies[0].append(...known, ...unknown);
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const wanted = outcome ? outcome.value : "";
  for (const rule of rules) {
    const concludes = !wanted || rule.dataset.outcomes.split(" ").includes(wanted);
    rule.hidden = !(concludes && words.every((word) => texts.get(rule).includes(word)));
  }
  const status = document.getElementById("shown");
  const count = rules.filter((rule) => !rule.hidden).length;
  status.textContent = count < rules.length ? `Showing ${count} of ${rules.length} ${status.dataset.parts}.` : "";
}

function clearFilter() {
  filter.value = "";
  if (outcome) outcome.value = "";
  applyFilter();
}

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", applyFilter);
  controls.addEventListener("keydown", (event) => event.key === "Escape" && clearFilter());
  addEventListener("pageshow", applyFilter); // a browser may restore what was typed
  for (const heading of list.querySelectorAll("th[data-key]")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const place = link && document.getElementById(link.getAttribute("href").slice(1));
  if (!place) return;
  if (place.hidden) clearFilter();
  // In a notebook's frame, the link would lead to the notebook's own address.
  if (location.protocol === "about:") {
    event.preventDefault();
    place.scrollIntoView();
    place.focus({ preventScroll: true });
  }
});

// Paper cannot be unfolded. One text of the program is enough there.
let folded = [];
addEventListener("beforeprint", () => {
  folded = Array.from(document.querySelectorAll("details:not([open], .text ~ .text)"));
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
