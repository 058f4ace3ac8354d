// The first approval: the page asks as one person, and the visitor approves as another.

import { coach } from "./coach.js";
import { nameOf, post } from "./server.js";
import { readRow } from "./tables.js";

const offersApprove = (card) => card.blocks.some((block) => block.type === "actions" && block.elements.some((e) => e.text?.text === "Approve"));

// leadFirstApproval says only what the thread and the database show, so it stays true
// whatever the visitor presses.
export async function leadFirstApproval(plan, { view, actAs, go, currentChannel, showTour }) {
  const [asker, approver] = [nameOf(plan.asker), nameOf(plan.approver)];
  const [before = []] = (await readRow(plan.row)).rows;
  const wanted = plan.values.find((value) => !before.includes(value));
  const { ts } = await post("say", { as: plan.asker, channel: plan.channel, text: plan.text + wanted });
  await actAs(plan.approver);
  go({ channel: plan.channel, thread: ts, tables: false });

  const describe = (values) => {
    if (view.thread !== ts) return null;
    const replies = currentChannel().messages.filter((m) => m.thread === ts && !m.ephemeral);
    const card = replies.find((m) => m.eventType === "countersign_card");
    const next = { label: "Take the tour", go: showTour };
    if (card && offersApprove(card)) {
      return {
        title: view.as === plan.approver ? `You are ${approver}. Press Approve.` : `Act as ${approver}, and press Approve.`,
        text: `${asker} asked the agent for a change. The server wrote the card below, and waits for a second person.`,
      };
    }
    if (card && values.includes(wanted)) {
      return { title: "Approved, and the row has changed.", text: "The server checked again, made the change once and recorded it. The agent never had access to the database.", next };
    }
    if (replies.some((m) => m.app && m !== card && (!card || m.eventType === "countersign_agent"))) {
      return { title: "Nothing was changed.", text: "The thread says why. Without an approval the agent can do nothing here.", next };
    }
    return { title: card ? "The server is acting on the decision…" : `${asker} is asking the agent for a change…` };
  };
  await coach({ row: plan.row, describe });
}
