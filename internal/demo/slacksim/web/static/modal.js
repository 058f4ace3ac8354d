// The modal that the bot has opened for the current person.

import { drawBlocks } from "./blocks.js";
import { $ } from "./dom.js";

let shown;

export function showModal(modal) {
  if (modal?.id === shown) return;
  shown = modal?.id;
  if (!modal) return $("modal").close();
  $("modal-title").textContent = modal.title;
  $("modal-close").textContent = modal.close || "Cancel";
  Object.assign($("modal-submit"), { textContent: modal.submit, hidden: !modal.submit });
  $("modal-error").textContent = "";
  $("modal-blocks").replaceChildren(...drawBlocks(modal.blocks));
  $("modal").showModal();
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
