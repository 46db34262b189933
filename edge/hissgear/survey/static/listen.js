// Plays the shifted audio, one short piece after another.

import { fetchWithin } from "./actions.js";

const POLL_MS = 250;
const CUSHION_S = 0.35;
const MAX_DELAY_S = 2;

async function play(audio) {
  let after = "";
  let endS = 0;
  while (audio.state !== "closed") {
    try {
      const response = await fetchWithin(3000, `/live/audio?after=${after}`);
      if (response.status === 200) {
        const buffer = await audio.decodeAudioData(await response.arrayBuffer());
        // The first piece is only a place to start from: with no signal it would be an old one.
        if (after !== "" && endS < audio.currentTime + MAX_DELAY_S) {
          const piece = new AudioBufferSourceNode(audio, { buffer });
          if (endS < audio.currentTime) endS = audio.currentTime + CUSHION_S;
          piece.connect(audio.destination);
          piece.start(endS);
          endS += buffer.duration;
        }
        after = response.headers.get("X-After");
      }
    } catch {
      // The live view already shows that contact is lost.
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

export function listenOnTap(button) {
  let audio = null;
  button.addEventListener("click", () => {
    audio?.close();
    audio = audio ? null : new AudioContext();
    button.setAttribute("aria-pressed", audio !== null);
    if (audio) play(audio);
  });
}
