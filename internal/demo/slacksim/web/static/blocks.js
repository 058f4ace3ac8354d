// Block Kit, drawn much as Slack draws it.

import { askFirst } from "./confirm.js";
import { el } from "./dom.js";
import { span, textObject } from "./inline.js";

function richTextPart(part) {
  const bordered = (node) => (part.border ? el("div", { class: "bordered" }, node) : node);
  const spans = () => part.elements.map(span);
  switch (part.type) {
    case "rich_text_quote": return bordered(el("blockquote", {}, spans()));
    case "rich_text_preformatted": return bordered(el("pre", {}, spans()));
    case "rich_text_list":
      return bordered(el(part.style === "ordered" ? "ol" : "ul", { start: (part.offset ?? 0) + 1, "data-indent": part.indent ?? 0 },
        part.elements.map((item) => el("li", {}, item.elements.map(span)))));
    default: return el("div", {}, spans());
  }
}

const unsupported = (type) => el("span", { class: "unsupported" }, `[${type}]`);

// menu draws an overflow menu. Its options are pressed by their labels, as buttons are.
function menu(e, press) {
  const opener = el("summary", { class: "button", "aria-label": "More choices" }, "•••");
  const close = () => box.removeAttribute("open");
  const choose = (option) => {
    close();
    opener.focus();
    press?.({ label: option.text.text, url: option.url }, opener);
  };
  const box = el("details", { class: "menu" }, opener, el("div", {}, e.options.map((option) =>
    el("button", { type: "button", "data-button": option.text.text, click: () => choose(option) }, textObject(option.text)))));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !box.open) return;
    event.stopPropagation();
    event.preventDefault();
    close();
    opener.focus();
  });
  return box;
}

document.addEventListener("click", (event) => {
  for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(event.target);
});

function element(e, press) {
  if (e.type === "overflow") return menu(e, press);
  if (e.type === "plain_text" || e.type === "mrkdwn") return el("span", {}, textObject(e));
  if (e.type !== "button") return unsupported(e.alt_text ?? e.type);
  return el("button", {
    type: "button",
    class: `button ${e.style ?? ""}`,
    "data-button": e.text.text,
    click: ({ currentTarget }) => askFirst(e.confirm, () => press?.({ label: e.text.text, value: e.value, url: e.url }, currentTarget)),
  }, textObject(e.text));
}

function textField(e, common) {
  const field = el(e.multiline ? "textarea" : "input", {
    ...common, placeholder: e.placeholder?.text, maxlength: e.max_length, rows: e.multiline ? 4 : undefined,
  });
  field.value = e.initial_value ?? "";
  return field;
}

function selectField(e, common) {
  const field = el("select", common, e.options.map((option) => el("option", { value: option.value }, option.text.text)));
  field.value = e.initial_option?.value ?? "";
  return field;
}

// A ticked box is submitted under its option's value.
const checkboxes = (e) => e.options.map((option) =>
  el("label", { class: "tick" }, el("input", { type: "checkbox", name: option.value }),
    el("span", {}, textObject(option.text), option.description && el("small", { class: "hint" }, textObject(option.description)))));

const fields = { plain_text_input: textField, static_select: selectField, checkboxes };

function input(block) {
  const e = block.element;
  if (!Object.hasOwn(fields, e.type)) return unsupported(e.type);
  return el(e.type === "checkboxes" ? "div" : "label", {},
    el("strong", {}, textObject(block.label)), block.optional && el("span", { class: "hint" }, " (optional)"),
    fields[e.type](e, { name: block.block_id ?? block.label.text, required: block.optional ? undefined : "" }),
    block.hint && el("span", { class: "hint" }, textObject(block.hint)));
}

function content(block, press) {
  switch (block.type) {
    case "header": return el("h3", {}, textObject(block.text));
    case "divider": return el("hr");
    case "context":
    case "actions": return block.elements.map((e) => element(e, press));
    case "rich_text": return block.elements.map(richTextPart);
    case "markdown": return block.text;
    case "input": return input(block);
    case "section":
      return [
        el("div", {}, textObject(block.text),
          block.fields && el("div", { class: "fields" }, block.fields.map((f) => el("div", {}, textObject(f))))),
        block.accessory && element(block.accessory, press),
      ];
    default: return unsupported(block.alt_text ?? block.type);
  }
}

// drawBlocks calls press with a button's label, value and URL, and its element, when it is pressed.
export const drawBlocks = (blocks, press) =>
  (blocks ?? []).map((block) => el("div", { "data-block": block.type }, content(block, press)));
