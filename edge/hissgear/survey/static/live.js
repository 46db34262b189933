// The live view. The unit draws everything; this fetches it and says when it has gone stale.

import { fetchWithin } from "./actions.js";
import { listenOnTap } from "./listen.js";

const POLL_MS = 500;
const OFFLINE_AFTER_MS = 4000;
const POINT_FIELDS = ["substation", "bay", "phase", "position"];

const byId = (id) => document.getElementById(id);
const shown = {};
// Not performance.now(), which stands still while a phone sleeps.
let answeredAtMs = Date.now();

function show(state) {
  for (const id of ["reading", "plots", "task"]) {
    // Replacing a button that has not changed would swallow a tap on it.
    if (shown[id] !== state[id]) byId(id).innerHTML = (shown[id] = state[id]).trim();
  }
  document.body.classList.toggle("is-stale", state.stale);
  byId("progress").hidden = !["settling", "listening"].includes(state.stage);
  byId("progress").value = state.progress ?? 0;
}

function showContact() {
  const silenceMs = Math.abs(Date.now() - answeredAtMs);
  const isOffline = silenceMs > OFFLINE_AFTER_MS;
  document.body.classList.toggle("is-offline", isOffline);
  byId("offline").hidden = !isOffline;
  byId("silence").textContent = Math.round(silenceMs / 1000);
}

async function poll() {
  const askedAtMs = Date.now();
  try {
    const response = document.hidden ? null : await fetchWithin(2 * OFFLINE_AFTER_MS, "/live");
    if (response?.ok) {
      show(await response.json());
      answeredAtMs = askedAtMs;
    }
  } catch {
    // showContact reports it.
  }
  showContact();
  setTimeout(poll, POLL_MS);
}

function setUpPointForm(dialog) {
  const form = dialog.querySelector("form");
  const asked = new URLSearchParams(location.search);
  for (const name of POINT_FIELDS) {
    form.elements[name].value = asked.get(name) ?? localStorage.getItem(name) ?? "";
  }
  for (const button of form.querySelectorAll("[data-phase]")) {
    button.addEventListener("click", () => (form.elements.phase.value = button.dataset.phase));
  }
  form.addEventListener("sent", () => {
    for (const name of POINT_FIELDS) localStorage.setItem(name, form.elements[name].value);
    form.elements.note.value = "";
    byId("error").hidden = true;
    dialog.close();
  });
  byId("measure").addEventListener("click", () => dialog.showModal());
  byId("close").addEventListener("click", () => dialog.close());
  if (asked.has("substation")) dialog.showModal();
}

poll();
setInterval(showContact, POLL_MS);
document.addEventListener("visibilitychange", showContact);
listenOnTap(byId("listen"));
setUpPointForm(byId("point"));
history.replaceState(null, "", "/"); // the token is in a cookie now, and need not be on show
