// The modal that the bot has opened for the current person.

import { drawBlocks } from "./blocks.js";
import { $ } from "./dom.js";

let shown;

// showModal takes the function that presses a button in it.
export function showModal(modal, press) {
  if (JSON.stringify(modal) === shown) return;
  shown = JSON.stringify(modal);
  if (!modal) return $("modal").close();
  $("modal-title").textContent = modal.title;
  $("modal-close").textContent = modal.close || "Cancel";
  Object.assign($("modal-submit"), { textContent: modal.submit, hidden: !modal.submit });
  $("modal-error").textContent = "";
  $("modal-blocks").replaceChildren(...drawBlocks(modal.blocks, press));
  if (!$("modal").open) $("modal").showModal();
  // The browser would scroll to the first button, which comes after all that there is to read.
  if (!modal.submit && modal.id !== $("modal").dataset.view) $("modal").scrollTop = 0;
  $("modal").dataset.view = modal.id;
}

// wireModal takes the function that posts an action as the current person.
export function wireModal(act) {
  const dismiss = () => {
    $("modal").close();
    act("dismiss").catch(() => {}); // the offline banner says why
  };
  $("modal-close").addEventListener("click", dismiss);
  $("modal").addEventListener("cancel", dismiss);
  $("modal-form").addEventListener("submit", async (event) => {
    event.preventDefault();
    $("modal-submit").disabled = true;
    try {
      const { errors = {} } = await act("submit", { values: Object.fromEntries(new FormData(event.target)) });
      $("modal-error").textContent = Object.values(errors).join(" ");
    } catch (error) {
      $("modal-error").textContent = error.message;
    }
    $("modal-submit").disabled = false;
  });
}
