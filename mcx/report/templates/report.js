(() => {
  const FIRST_ROWS = 20;
  const [list, search, sort, more, status] =
    ["list", "search", "sort", "more", "status"].map((id) => document.getElementById(id));
  if (!list) return;
  const rows = [...list.children];
  const wording = (row) => [row.dataset.name, ...[...row.querySelectorAll("blockquote > span, .words")]
    .map((part) => part.textContent)].join(" ").toLowerCase();
  const texts = new Map(rows.map((row) => [row, wording(row)]));
  let showAll = false;

  function update() {
    const query = search.value.trim().toLowerCase();
    const named = (row) => row.dataset.name.toLowerCase().includes(query);
    const order = sort.value === "name"
      ? (a, b) => a.dataset.name.localeCompare(b.dataset.name)
      : (a, b) => b.dataset[sort.value] - a.dataset[sort.value];
    const found = rows.filter((row) => texts.get(row).includes(query));
    found.sort((a, b) => named(b) - named(a) || order(a, b));
    const shown = showAll ? found : found.slice(0, FIRST_ROWS);
    rows.forEach((row) => { row.hidden = !shown.includes(row); });
    list.prepend(...shown);
    more.hidden = shown.length === found.length;
    status.textContent = found.length ? `${shown.length} of ${found.length} shown.` : "Nothing matches.";
  }

  for (const link of document.querySelectorAll(".side a")) {
    link.addEventListener("click", () => {
      const row = document.getElementById(link.hash.slice(1));
      if (row.hidden) {
        [search.value, showAll] = ["", true];
        update();
      }
      row.open = true;
    });
  }
  search.addEventListener("input", update);
  sort.addEventListener("change", update);
  more.addEventListener("click", () => { showAll = true; update(); });
  document.querySelector(".controls").hidden = false;
  update();
})();
