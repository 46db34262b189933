// Sends any button or form that has data-post, and shows what the unit answers.

const TIMEOUT_MS = 10000;

export function fetchWithin(timeoutMs, address, options = {}) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), timeoutMs);
  return fetch(address, { ...options, signal: controller.signal });
}

async function post(address, fields) {
  try {
    const response = await fetchWithin(TIMEOUT_MS, address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      // The unit has no battery clock, so it takes the date from here.
      body: JSON.stringify({ ...fields, clock_s: String(Math.round(Date.now() / 1000)) }),
    });
    return await response.json();
  } catch {
    return { error: "The unit does not answer. Check that it is on, and try again." };
  }
}

async function send(element, fields) {
  const answer = await post(element.dataset.post, fields);
  const notice = element.querySelector(".problem") ?? document.getElementById("error");
  notice.textContent = answer.error ?? "";
  notice.hidden = !answer.error;
  if (answer.error) {
    notice.scrollIntoView({ block: "nearest" });
    return;
  }
  element.dispatchEvent(new Event("sent"));
  const next = answer.go ?? element.dataset.go;
  if (next) location.assign(next);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-post]");
  if (button && (!button.dataset.confirm || confirm(button.dataset.confirm))) send(button, {});
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(event.target));
  if (event.submitter?.name) fields[event.submitter.name] = event.submitter.value;
  send(event.target, fields);
});
