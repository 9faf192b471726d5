"use strict";
// The page is whole without this: it adds a search box, and unfolds what belongs on paper.
const search = document.querySelector(".search");
if (search) {
  const MOST_SHOWN = 100;
  const pages = document.getElementById("pages");
  let index;
  search.hidden = false;
  search.querySelector("input").addEventListener("input", (event) => {
    index ??= Array.from(pages.querySelectorAll(".app"), (app) => [app, app.textContent.toLowerCase()]);
    const wanted = event.target.value.trim().toLowerCase();
    const found = wanted ? index.filter(([, text]) => text.includes(wanted)) : [];
    document.getElementById("found").replaceChildren(...found.slice(0, MOST_SHOWN).map(([app]) => app.cloneNode(true)));
    pages.hidden = Boolean(wanted);
    const rest = found.length > MOST_SHOWN ? `, the first ${MOST_SHOWN} shown` : "";
    search.querySelector("output").textContent = wanted ? `${found.length.toLocaleString("en")} found${rest}` : "";
  });
}

let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open], .page, .page:not([open]) *)")];
  unfolded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
