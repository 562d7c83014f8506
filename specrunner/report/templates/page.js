// Set before the body arrives, so that thousands of rows are never laid out.
document.documentElement.classList.add("scripted");

// The address holds all state, as in #test-0123456789&outcome=failed&text=refund.
addEventListener("DOMContentLoaded", () => {
  const [filters, count, more] = ["filters", "count", "more"].map((id) => document.getElementById(id));
  const names = ["outcome", "tag", "group", "text"];
  const tests = [...document.querySelectorAll(".test")];
  const atOnce = Number(document.getElementById("tests").dataset.atOnce);
  let shown = tests.slice(0, atOnce);
  let matching = tests;
  let most = atOnce;

  const memoized = (make, made = new Map()) => (key) => made.get(key) ?? made.set(key, make(key)).get(key);
  const folded = (text) => text.normalize().toLowerCase();

  const ownWordsAndTags = /(?:<(?:[bia]|dt|h3|th|small|code|button)\b[^>]*>[^<]*|<[^>]*>)+/g;
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'", "&nbsp;": "\xa0" };
  const sharedText = memoized((id) => folded(document.getElementById(id).textContent));
  const searched = memoized((test) => {
    const [summary, body] = test.children;
    const markup = summary.innerHTML + (body.localName === "noscript" ? body.textContent : body.innerHTML);
    const text = markup.replace(/<\/?mark>/g, "").replace(ownWordsAndTags, " ");
    return {
      text: folded(text.replace(/&[#\w]+;/g, (entity) => entities[entity])),
      shared: Array.from(markup.matchAll(/<a class="shared" href="#([^"]+)/g), (found) => found[1]),
    };
  });

  function finderOf(words) {
    const isInShared = memoized((id) => sharedText(id).includes(words));
    return (test) => {
      const { text, shared } = searched(test);
      return text.includes(words) || shared.some(isInShared);
    };
  }

  function filter() {
    const { outcome, text } = Object.fromEntries(new FormData(filters));
    const keys = Array.from(filters.querySelectorAll("option[data-key]:checked"), (option) => option.dataset.key);
    const finders = Array.from(folded(text).matchAll(/"([^"]+)"?|[^\s"]\S*/g), (it) => finderOf(it[1] ?? it[0]));
    most = atOnce;
    matching = tests.filter((test) =>
      (!outcome || test.dataset.outcome === outcome)
      && keys.every((key) => test.dataset.keys?.split(" ").includes(key))
      && finders.every((finds) => finds(test)));
  }

  function list(linked) {
    for (const test of shown) test.classList.remove("shown");
    shown = matching.filter((test, index) => index < most || test === linked);
    for (const test of shown) test.classList.add("shown");
    const number = (items) => items.length.toLocaleString("en");
    const found = matching.length < tests.length
      ? `${number(matching)} of ${number(tests)} tests match${matching.length === 1 ? "es" : ""}.`
      : `${number(tests)} test${tests.length === 1 ? "" : "s"}.`;
    more.hidden = shown.length === matching.length;
    count.textContent = matching.length ? found + (more.hidden ? "" : ` Showing ${number(shown)}.`) : "No test matches.";
  }

  function address(id) {
    const chosen = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
    return `#${[id, String(chosen)].filter(Boolean).join("&")}`;
  }

  function setFilters(chosen) {
    filters.reset();
    for (const name of names) if (chosen.has(name)) filters.elements[name].value = chosen.get(name);
    // The address may be from another run's report, with a tag or a gate that this one lacks.
    for (const select of filters.querySelectorAll("select")) select.selectedIndex = Math.max(select.selectedIndex, 0);
    filter();
  }

  function followAddress() {
    const chosen = new URLSearchParams(location.hash.slice(1));
    const id = [...chosen.keys()].find((key) => !names.includes(key));
    const target = id && document.getElementById(id);
    const row = target?.closest(".test, .gate");
    setFilters(chosen);
    if (row?.matches(".test") && !matching.includes(row)) {
      setFilters(new Map());
      history.replaceState(null, "", address(id));
    }
    list(row);
    if (id && !target) count.prepend("What the link leads to is not in this report. ");
    if (row) {
      row.open = true;
      build(row);
      row.firstElementChild.focus({ preventScroll: true });
    }
    (row ?? target)?.scrollIntoView();
  }

  function build(row) {
    const waiting = row.querySelector(":scope > noscript");
    if (waiting) waiting.outerHTML = `<div class="body" id="${waiting.id}">${waiting.textContent}</div>`;
    const command = row.querySelector(".repeat code");
    if (command && !row.querySelector(".repeat button")) {
      command.insertAdjacentHTML("afterend", '<button type="button" aria-live="polite">Copy</button>');
    }
  }

  // Each message is in the page once. A later call names the messages of an earlier one, and gets copies when opened.
  const messagesOf = memoized((sent) => [...sent.children].flatMap((each) => {
    if (each.previousElementSibling?.dataset.again) return [];
    if (!each.dataset.again) return [each];
    const [call, first, length] = each.dataset.again.split(" ").map(Number);
    const earlier = sent.closest(".timeline").querySelector(`[data-call="${call}"] > .sent`);
    return messagesOf(earlier).slice(2 * first, 2 * (first + length));
  }));

  function fillIn(opened) {
    const sent = opened.querySelector(":scope > .sent");
    if (sent?.querySelector("[data-again]")) sent.replaceChildren(...messagesOf(sent).map((it) => it.cloneNode(true)));
    for (const link of opened.querySelectorAll(":scope > dl .shared, .outcome .shared")) {
      const text = document.createElement("pre");
      text.textContent = document.getElementById(link.hash.slice(1)).textContent;
      link.replaceWith(text);
    }
  }

  function copy(button) {
    const command = button.previousElementSibling;
    // A page that is served over plain HTTP has no clipboard object, and can only copy what is selected.
    getSelection().selectAllChildren(command);
    const isCopied = document.execCommand("copy");
    button.textContent = isCopied ? "Copied" : "Press Ctrl-C";
    button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
  }

  function followLink(link) {
    const id = link.hash.slice(1);
    history.pushState(null, "", link.matches(".only") ? `#tests&${id}` : address(id));
    followAddress();
  }

  filters.addEventListener("input", () => {
    filter();
    list();
    history.replaceState(null, "", address());
  });
  filters.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const next = matching[most];
    most += 5 * atOnce;
    list(shown.at(-1));
    next.firstElementChild.focus();
  });
  addEventListener("click", (event) => {
    const { target } = event;
    const link = target.closest("a");
    const row = target.closest(":is(.test, .gate) > summary")?.parentElement;
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      followLink(link);
    } else if (row) {
      if (!row.open) build(row);
      history.replaceState(null, "", address(row.open ? "" : row.lastElementChild.id));
    } else if (target.matches(".repeat button")) {
      copy(target);
    }
  });
  addEventListener("toggle", ({ target }) => {
    if (target.open) {
      if (target.matches(".test")) build(target);
      fillIn(target);
    }
  }, true);
  addEventListener("popstate", followAddress);
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filters.elements.text) {
      event.preventDefault();
      filters.elements.text.focus();
    }
  });

  if (!tests.length) return;
  filters.hidden = false;
  for (const test of document.querySelectorAll(".test[open]")) {
    build(test);
    fillIn(test);
  }
  followAddress();
});
