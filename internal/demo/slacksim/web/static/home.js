// The Home tab that the bot has published for the current person.

import { drawBlocks } from "./blocks.js";
import { $, sync } from "./dom.js";

export function showHome(blocks, press) {
  sync($("home-blocks"), (blocks ?? []).map((block, i) => ({ block, i })), ({ i }) => i, ({ block }) => drawBlocks([block], press)[0]);
}
