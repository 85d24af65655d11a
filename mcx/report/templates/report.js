// Search, sort and shorten the page's lists. All state lives in the history entry, so Back and a reload restore it.
(() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const search = document.getElementById("search");
  const folded = (text) => text.toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ");
  const texts = new Map();
  const holds = (element, query) => {
    if (!query) return true;
    if (!texts.has(element)) texts.set(element, folded(element.textContent));
    return texts.get(element).includes(query);
  };
  const lists = all(document, "[data-list]").filter((section) => section.querySelector("[data-item]")).map((section) => ({
    id: section.id,
    first: Number(section.dataset.list),
    items: all(section, "[data-item]"),
    sort: section.querySelector("select"),
    status: section.querySelector("[role=status]"),
    more: section.querySelector(".more button"),
  }));
  const blank = () => ({ query: "", sorts: {}, whole: {} });
  let state = blank();

  function showList(list, query) {
    const key = state.sorts[list.id] ?? list.sort?.options[0].value;
    const order = key === "name"
      ? (a, b) => a.dataset.name.localeCompare(b.dataset.name)
      : (a, b) => (key ? b.dataset[key] - a.dataset[key] : 0);
    const found = list.items.filter((item) => holds(item, query)).sort(order);
    const shown = state.whole[list.id] ? found : found.slice(0, list.first);
    for (const item of list.items) item.hidden = !shown.includes(item);
    const parent = list.items[0].parentNode;
    if (shown.some((item, at) => parent.children[at] !== item)) parent.prepend(...shown);
    if (list.sort) list.sort.value = key;
    list.more.hidden = found.length <= list.first;
    list.more.textContent = state.whole[list.id] ? "Show fewer" : `Show all ${found.length}`;
    list.more.setAttribute("aria-expanded", Boolean(state.whole[list.id]));
    const filter = query ? ` Filtered by “${state.query.trim()}”, which ${found.length} match.` : "";
    const sorted = list.sort?.selectedIndex ? ` Sorted by ${list.sort.selectedOptions[0].text}.` : "";
    list.status.textContent = `${shown.length} of ${list.items.length} shown.${filter}${sorted}`;
  }

  // Inside a theme, show the reviews that match, unless the theme's own name does.
  function showReviews(details, query) {
    const [reviews, label] = [all(details, ".reviews > blockquote"), details.querySelector(".matches")];
    const named = folded(details.closest("[data-item]")?.dataset.name ?? "").includes(query);
    const found = named ? reviews : reviews.filter((review) => holds(review, query));
    for (const review of reviews) review.hidden = found.length > 0 && !found.includes(review);
    label.dataset.text = named || !found.length ? "" : ` ${found.length} matching`;
  }

  function show() {
    const query = folded(state.query).trim();
    if (search.value !== state.query) search.value = state.query;
    for (const list of lists) showList(list, query);
    for (const label of all(document, ".matches")) showReviews(label.closest("details"), query);
    for (const details of all(document, ".unthemed")) details.hidden = !holds(details, query);
  }

  function change(update) {
    update();
    show();
    try {
      history.replaceState(state, "");
    } catch {
      // A notebook's frame has no history of its own.
    }
  }

  function reveal(id) {
    const details = document.getElementById(id);
    const item = details?.closest("[data-item]");
    if (!item) return;
    if (item.hidden) change(() => { state.query = ""; });
    if (item.hidden) change(() => { state.whole[item.closest("[data-list]").id] = true; });
    details.open = true;
    details.querySelector("summary").focus({ preventScroll: true });
    details.scrollIntoView();
  }

  // An entry with no state is new, so its link is followed. Otherwise its row is opened only if it is showing.
  function restore() {
    const known = history.state;
    change(() => { state = known ?? state; });
    const id = location.hash.slice(1);
    if (!known) reveal(id);
    else if (document.getElementById(id)?.matches("details")) document.getElementById(id).open = true;
  }

  search.addEventListener("input", () => change(() => { state.query = search.value; }));
  for (const list of lists) {
    list.sort?.addEventListener("change", () => change(() => { state.sorts[list.id] = list.sort.value; }));
    list.more.addEventListener("click", () => {
      change(() => { state.whole[list.id] = !state.whole[list.id]; });
      if (!state.whole[list.id]) list.more.scrollIntoView({ block: "nearest" });
    });
  }
  document.addEventListener("click", (event) => {
    const hash = event.target.closest("a")?.hash;
    // In a notebook's frame the link would lead to the notebook itself.
    if (hash && (hash === location.hash || location.protocol === "about:")) {
      event.preventDefault();
      reveal(hash.slice(1));
    }
  });
  addEventListener("hashchange", restore);
  for (const control of all(document, ".control")) control.hidden = false;
  restore();
})();
