// The frame around the views: the address, the theme, the token and the server's condition.

import { button, write } from "./dom.js";
import { overview } from "./overview.js";
import { pool } from "./pool.js";
import { onCondition, setToken } from "./server.js";
import { workbench } from "./workbench.js";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [view, status, notice, signIn] = [
  byId("view"),
  byId("status"),
  byId("notice"),
  byId("sign-in"),
];
const token = /** @type {HTMLInputElement} */ (byId("token"));
let shown = new AbortController();

function route() {
  shown.abort();
  shown = new AbortController();
  const [, path, query] = /^#\/(\w*)\??(.*)/.exec(location.hash) ?? [];
  const show = path === "pool" ? pool : path === "workbench" ? workbench : overview;
  byId("to-pools").ariaCurrent = show === workbench ? null : "page";
  byId("to-workbench").ariaCurrent = show === workbench ? "page" : null;
  view.replaceChildren(...show(new URLSearchParams(query), shown.signal));
}

onCondition((condition) => {
  const isLocked = condition === "locked" || condition === "rejected";
  const wasLost = status.dataset.state === "lost";
  const state = isLocked ? "locked" : condition === "lost" ? "lost" : "live";
  status.dataset.state = state;
  write(status, { locked: "Locked", lost: "Offline", live: "Live" }[state]);
  if (condition === "lost") {
    write(notice, "The server does not answer. The page will carry on when it does.");
    notice.hidden = false;
    return;
  }
  if (condition === "restarted") {
    const dismiss = button("Dismiss", () => {
      notice.hidden = true;
    });
    const time = new Date().toLocaleTimeString();
    notice.replaceChildren(`The server restarted at ${time}, so its curves start over.`, dismiss);
    notice.hidden = false;
  } else if (wasLost) {
    notice.hidden = true;
  }
  signIn.hidden = !isLocked;
  view.hidden = isLocked;
  if (isLocked) {
    shown.abort();
    byId("token-problem").hidden = condition !== "rejected";
    token.focus();
  }
});

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(token.value);
  token.value = "";
  route();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const usual = prefersDark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? usual;
  window.dispatchEvent(new Event("theme"));
}

byId("theme").addEventListener("click", () => {
  const wantsDark = document.documentElement.dataset.theme !== "dark";
  if (wantsDark === prefersDark.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", wantsDark ? "dark" : "light");
  applyTheme();
});
prefersDark.addEventListener("change", applyTheme);

window.addEventListener("hashchange", () => {
  route();
  view.focus({ preventScroll: true });
  scrollTo(0, 0);
});
applyTheme();
route();
