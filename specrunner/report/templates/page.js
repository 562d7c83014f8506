// Set before the body arrives, so that thousands of rows are never laid out.
document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const filters = document.getElementById("filters");
  const [status, more] = document.getElementById("shown").children;
  const tests = [...document.querySelectorAll(".test")];
  const atOnce = Number(document.getElementById("tests").dataset.atOnce);
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'" };
  const texts = new Map();
  let shown = tests.slice(0, atOnce);

  function textOf(test) {
    if (!texts.has(test)) {
      const [summary, body] = test.children;
      const inside = body.localName === "noscript"
        ? body.textContent.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (entity) => entities[entity])
        : body.textContent;
      texts.set(test, `${summary.textContent}\n${inside}`.normalize().toLowerCase());
    }
    return texts.get(test);
  }

  function show(most) {
    const { outcome, tag, text } = Object.fromEntries(new FormData(filters));
    const wanted = text.trim().normalize().toLowerCase();
    const matching = tests.filter((test) =>
      (!outcome || test.dataset.outcome === outcome)
      && (!tag || test.dataset.tags.split(" ").includes(tag))
      && (!wanted || textOf(test).includes(wanted)));
    for (const test of shown) test.classList.remove("shown");
    shown = matching.slice(0, most);
    for (const test of shown) test.classList.add("shown");
    status.textContent = matching.length
      ? `Showing ${shown.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}.`
      : "No test matches.";
    more.hidden = shown.length === matching.length;
  }

  filters.addEventListener("input", () => show(atOnce));
  filters.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const next = shown.length;
    show(next + 5 * atOnce);
    shown[next].firstElementChild.focus();
  });
  addEventListener("toggle", ({ target }) => {
    const waiting = target.querySelector(":scope > noscript");
    if (waiting) waiting.outerHTML = waiting.textContent;
  }, true);
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filters.elements.text) {
      event.preventDefault();
      filters.elements.text.focus();
    }
  });
  filters.hidden = !tests.length;
  if (tests.length) show(atOnce);
});
