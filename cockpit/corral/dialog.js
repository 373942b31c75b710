// A modal form. It stays open, with the reason, if what it asks for is refused.

import { h, update } from "./dom.js";
import { button, notice } from "./widgets.js";
import { messageOf } from "./words.js";

/**
 * @param {string} label
 * @param {string} name
 * @param {import("./dom.js").Traits} traits
 */
export function field(label, name, { wide, ...traits } = {}) {
    return h("label", { class: wide ? "field wide" : "field" }, h("span", {}, label),
             h(traits.rows ? "textarea" : "input",
               { name, spellcheck: "false", autocapitalize: "off", ...traits }));
}

/**
 * @param {string} title
 * @param {Content} content
 * @param {string} verb
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 * @param {"primary" | "danger"} look
 */
export function openDialog(title, content, verb, act, look = "primary") {
    const refusal = h("div");
    const confirm = h("button", { type: "submit", class: look }, verb);
    /** @param {Event} event */
    const onsubmit = async event => {
        event.preventDefault();
        if (confirm.hasAttribute("aria-disabled"))
            return;
        confirm.setAttribute("aria-disabled", "true");
        try {
            await act(Object.fromEntries([...new FormData(form)].map(
                ([name, value]) => [name, String(value)])));
            dialog.close();
        } catch (error) {
            update(refusal, notice("danger", "That did not work", messageOf(error)));
            refusal.scrollIntoView({ block: "nearest" });
        }
        confirm.removeAttribute("aria-disabled");
    };
    const form = h("form", { onsubmit },
                   h("h2", { id: "dialog-title" }, title), h("div", { class: "fields" }, content),
                   refusal,
                   h("footer", {}, confirm, button("Close", () => dialog.close(), "plain")));
    /** @type {HTMLDialogElement} */
    const dialog = h(
        "dialog", { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, form);
    document.body.append(dialog);
    dialog.showModal();
}
