// The replay command for wherever the page now lies, and an episode as Markdown.

const shellWord = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\"'\"'")}'`);

/** Quote the folder that the page was opened from, unless a shell could not reach it so. */
function quotedFolder() {
  const path = location.pathname.replace(/\/[^/]*$/, "") || "/";
  if (location.protocol !== "file:" || location.host || /^\/[a-z]:/i.test(path)) return undefined;
  try {
    return shellWord(decodeURIComponent(path));
  } catch {  // a name that is not UTF-8 is spelt in bytes, for bash and zsh
    return `$'${path.replace(/['\\]/g, "\\$&").replace(/%([0-9a-f]{2})/gi, "\\x$1")}'`;
  }
}

function whereToRun(folder, needs) {
  const checkout = `a checkout of the commit that made the run, since it needs ${needs.join(", ")}`;
  if (folder) return needs.length ? `Run it in ${checkout}.` : "It names the folder that this page was opened from, so run it anywhere.";
  return needs.length ? `Run it in the run's folder, unzipped in or beside ${checkout}.` : "Run it in the run's folder, after unzipping it.";
}

function replayCommand({ key, cause, cell: { scenario } }) {
  if (scenario.unplayable) return hint(scenario.unplayable);
  if (["Hang", "WorkerDied"].includes(cause)) return hint("It hung or took its worker down, so it cannot be replayed. Run the suite again to retry it.");
  const folder = quotedFolder();
  const command = `gridpatrol replay ${folder ?? "."} ${shellWord(key)}`;
  return [
    element("div", { class: "command" }, element("code", {}, command), copyButton("Copy", () => command)),
    hint(whereToRun(folder, scenario.needs)),
  ];
}

function markdownOf({ key, cell, status, sentence }) {
  const escaped = (text) => text.replace(/\s+/g, " ").replace(/[\\`*[\]<>|~$!#@&]|\b_|_\b/g, "\\$&");
  const isServed = location.protocol.startsWith("http");  // a file's address would show the user's own folders
  const name = isServed ? `[${escaped(key)}](<${location.href}>)` : escaped(key);
  const opening = isServed ? "" : `Open \`${location.pathname.split("/").pop()}${location.hash}\`. `;
  return `${name} (${escaped(cell.name)}): **${status}**. ${escaped(sentence)}\n\n`
    + `${opening}Replay it from within the run folder: \`gridpatrol replay . ${shellWord(key)}\`\n`;
}
