// The demo's clock, which the visitor can move forward.

import { $, toast } from "./dom.js";

export function showClock(now) {
  $("clock").textContent = new Date(now).toLocaleTimeString([], { timeStyle: "short" });
}

// wireClock takes the function that posts an action as the current person.
export function wireClock(act) {
  for (const button of document.querySelectorAll("[data-minutes]")) {
    button.addEventListener("click", () =>
      act("advance", { minutes: Number(button.dataset.minutes) }).then(({ now }) => showClock(now), (error) => toast(error.message)));
  }
}
