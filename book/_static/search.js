// Searches the index that `kernelkit book` writes, and marks the words on arrival.

const SMALL_WORDS = /^(kk|kernelkit|a|an|and|do|for|how|i|in|is|of|s|the|to|what|why)$/;
const WORD = /[\p{L}\p{N}]+/gu;
const MOST_RESULTS = 40;
const KIND_BONUS = { lectures: 4, term: 1, assignments: -2 };

// One spelling for Nyström, Nystroem and Nystrom, and for British and American words.
function fold(text) {
  const plain = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.replace(/o[eu]/g, "o").replace(/z/g, "s").replace(/center/g, "centre");
}

const foldedWords = (text) => fold(text).match(WORD) ?? [];

// A word of the book matches if it starts with one of these.
function stemsOf(query) {
  const words = query.toLowerCase().normalize().match(WORD) ?? [];
  const telling = words.filter((word) => !SMALL_WORDS.test(word));
  const stem = (word) => fold(word).replace(/^(.{4,}?)(ing|ed|es|e|s)$/, "$1");
  return (telling.length ? telling : words).map(stem);
}

function matchesIn(text, stems) {
  const isMatch = ([word]) => stems.some((stem) => fold(word).startsWith(stem));
  return [...text.matchAll(WORD)].filter(isMatch);
}

function score(record, stems, isCode) {
  const [title, page, text] = [record.title, record.page, record.text].map(foldedWords);
  const count = (words, phrase) =>
    words.filter((_, i) => phrase.every((stem, j) => words[i + j]?.startsWith(stem))).length;
  if (!stems.every((stem) => count(title, [stem]) || count(text, [stem]))) return null;

  const mentions = count(text, stems);
  let total = (KIND_BONUS[record.kind] ?? 0) + 4 * Math.log1p(mentions / (1 + text.length / 300));
  if (count(page, stems)) total += 2;
  const inTitle = stems.every((stem) => count(title, [stem]));
  // The less else a title says, the more surely its section is about the query.
  if (inTitle) total += 10 + (14 * stems.length) / Math.max(stemsOf(record.title).length, 1);
  if (record.kind !== "name") return total;
  if (isCode) return total + (inTitle || mentions ? 20 : 0);
  return total - (record.title.includes(".") ? 14 : 6);
}

function excerpt(text, stems) {
  const words = text.match(/(?:\\\(.*?\\\)|\S)+/g) ?? []; // a formula is one word
  const first = words.findIndex((word) => matchesIn(word, stems).length);
  const [start, end] = first < 12 ? [0, 36] : [first - 12, first + 24];
  return (start ? "… " : "") + words.slice(start, end).join(" ") + (words[end] ? " …" : "");
}

function showResults(query, list) {
  const stems = stemsOf(query);
  const isCode = /\w\.\w|_|[a-z][A-Z]/.test(query);
  const found = SEARCH_INDEX.map((record) => ({ ...record, score: score(record, stems, isCode) }))
    .filter((record) => stems.length && record.score !== null)
    .sort((a, b) => b.score - a.score);
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));

  let summary = `Found in ${found.length} ${found.length === 1 ? "place" : "places"}.`;
  if (found.length > MOST_RESULTS) summary += ` These are the best ${MOST_RESULTS}.`;
  if (!found.length) summary = "Nothing was found. Try fewer words, or the glossary.";
  add(list, "p", { textContent: summary, role: "status" });
  const results = add(list, "ul", { className: "search" });
  for (const { url, page, title, text } of found.slice(0, MOST_RESULTS)) {
    const item = add(results, "li");
    const href = url.replace("#", `?find=${encodeURIComponent(query)}#`);
    add(item, "a", { href, textContent: title });
    if (page !== title) add(item, "small", { textContent: ` · ${page}` });
    add(item, "p", { className: "context", textContent: excerpt(text, stems) });
  }
}

// The marks are painted on. Wrapping a word in a tag would cut a formula in two.
function markWords(query, root) {
  const stems = stemsOf(query);
  const marks = new Highlight();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { 0: word, index } of matchesIn(node.data, stems)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      marks.add(range);
    }
  }
  CSS.highlights.set("kk-found", marks);
}

addEventListener("load", async () => {
  const parameters = new URLSearchParams(location.search);
  const list = document.getElementById("search-results");
  const query = parameters.get(list ? "q" : "find");
  if (!query) return;
  await window.mathsIsSet;
  if (list) {
    for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
    showResults(query, list);
    await MathJax.typesetPromise([list]);
  }
  if (CSS.highlights) markWords(query, list ?? document.querySelector("article"));
});
