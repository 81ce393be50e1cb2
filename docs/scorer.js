// Sphinx gives a page the same score whether one word of the query is in any of its headings, or all
// words are in its title. This scorer puts first the result whose own title holds most of the query.

var Scorer = {
  score([page, title, , , score, , kind]) {
    const stemmer = new Stemmer();
    const stems = (text) =>
      splitQuery(text.toLowerCase())
        .filter((word) => !stopwords.has(word))
        .map((word) => stemmer.stemWord(word));
    const sought = stems(new URLSearchParams(location.search).get("q"));
    const named = stems(title);
    const shared = sought.filter((stem) => named.includes(stem)).length;
    if (kind === "object") return sought.length === 1 ? score : score - 15;
    const fit = shared ? (30 * shared) / sought.length + shared / named.length : 0;
    // These pages repeat the names of everything, and explain none of it.
    const isListing = page.startsWith("leaderboards/") || page === "CHANGELOG";
    return score + fit - (isListing ? 20 : 0);
  },
  // Sphinx's own weights, which a scorer must repeat.
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
