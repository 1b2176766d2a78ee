// Everything from the server goes into the page through textContent, so a command is never markup.
const $ = (selector) => document.querySelector(selector);
const EMPTY = { asks: "Nothing is waiting for you.", decisions: "No decisions yet.", checkpoints: "No checkpoints yet." };
let tab = "asks";
let offline = false;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const savedKey = () => localStorage.getItem("login") ?? "";
const say = (text) => ($("#notice").textContent = text);
const clock = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "short" });

async function api(path, body) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${savedKey()}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (response.status === 401) setKey("");
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function setKey(key) {
  localStorage.setItem("login", key);
  $("#login").hidden = Boolean(key);
  $("main").hidden = $("#logout").hidden = !key;
  if (!key) $("#list").replaceChildren();
}

function answerButton(ask, label, className, choice) {
  const button = element("button", className, label);
  button.onclick = async () => {
    try {
      const { waiting } = await api(`asks/${ask.id}`, { choice });
      say(choice === "deny" ? "Denied." : waiting ? "Approved." : "Approved. It runs when the agent tries it again.");
    } catch (error) {
      say(error.message);
    }
    refresh();
  };
  return button;
}

function diffLine(line) {
  return element("span", { "+": "good", "-": "bad" }[line[0]] ?? "", `${line}\n`);
}

const CARDS = {
  asks: (ask) => [
    element("p", "faint", `${ask.agent || "A shell"} in ${ask.cwd} · ${clock(ask.created)} · ${ask.id}`),
    element("pre", "", ask.command),
    ...ask.concerns.map((concern) => element("p", "", element("b", "bad", concern.name), `: ${concern.reason}`)),
    element("p", "faint", ask.outlook),
    element("div", "actions", answerButton(ask, "Deny", "deny", "deny"), answerButton(ask, "Approve once", "approve", "once")),
  ],
  decisions: (entry) => [
    element("p", "faint", `${clock(entry.time)} · ${entry.cwd}`),
    element("pre", "", entry.command),
    element("b", entry.outcome === "ran" ? "good" : "bad", entry.outcome),
    ` · ${[entry.by, ...entry.rules].join(" · ")}`,
  ],
  checkpoints: (checkpoint) => {
    const diff = element("pre", "", "Loading…");
    const details = element("details", "", element("summary", "", checkpoint.changes), diff);
    details.ontoggle = () =>
      details.open &&
      api(`checkpoints/${checkpoint.id}`).then(
        ({ lines }) => diff.replaceChildren(...lines.map(diffLine)),
        (error) => diff.replaceChildren(error.message),
      );
    return [
      element("p", "faint", `${clock(checkpoint.time)} · ${checkpoint.project}`),
      element("pre", "", checkpoint.command),
      details,
    ];
  },
};

// Cards that are unchanged stay as they are, so that an open diff stays open.
function draw(items) {
  const list = $("#list");
  const old = new Map([...list.children].map((card) => [card.key, card]));
  const cards = items.map((item) => {
    const key = tab + JSON.stringify(item);
    return old.get(key) ?? Object.assign(element("article", "", ...CARDS[tab](item)), { key });
  });
  $("#empty").hidden = items.length > 0;
  $("#empty").textContent = EMPTY[tab];
  if (cards.length === list.children.length && cards.every((card, place) => card === list.children[place])) return;
  list.replaceChildren(...cards);
  // A tap that was aimed at one ask must not land on another that has just moved there.
  const buttons = list.querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), 600);
}

async function refresh() {
  if (!savedKey() || document.hidden) return;
  const wanted = tab;
  try {
    const asks = await api("asks");
    const items = wanted === "asks" ? asks : await api(wanted);
    $("[data-tab=asks]").textContent = asks.length ? `Asks (${asks.length})` : "Asks";
    if (wanted === tab) draw(items);
    if (offline) say("");
    offline = false;
  } catch (error) {
    offline = true;
    say(error instanceof TypeError ? "Cannot reach shellguard. Trying again…" : error.message);
  }
}

async function logIn(secret) {
  try {
    setKey((await api("login", { secret })).key);
    $("#secret").value = "";
    say("");
    refresh();
  } catch (error) {
    say(error.message);
  }
}

$("#login").onsubmit = (event) => {
  event.preventDefault();
  logIn($("#secret").value);
};
$("#logout").onclick = () => api("logout", {}).finally(() => setKey(""));
for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => {
    tab = button.dataset.tab;
    document.querySelectorAll("nav button").forEach((other) => other.setAttribute("aria-pressed", other === button));
    say("");
    refresh();
  };
}

// The link that `shellguard serve` prints carries its token after the #, which browsers send to no server.
function logInFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  logIn(token);
}

setKey(savedKey());
logInFromLink();
refresh();
setInterval(refresh, 2000);
document.onvisibilitychange = refresh;
window.onhashchange = logInFromLink;
