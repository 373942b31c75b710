// Makes elements, and brings those on the page up to date. No string is ever read as HTML.

/** @typedef {Record<string, Maybe<string | number | boolean | ((event: Event) => void)>>} Traits */

const handlers = /** @type {const} */ (["onclick", "oninput", "onchange", "onsubmit"]);

/**
 * @param {Content} content
 * @returns {Node[]}
 */
function nodesOf(content) {
    if (Array.isArray(content))
        return content.flatMap(nodesOf);
    if (!content)
        return [];
    return [typeof content === "string" ? document.createTextNode(content) : content];
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Traits} traits
 * @param {Content} content
 */
function fill(element, traits, content) {
    for (const [name, value] of Object.entries(traits)) {
        if (typeof value === "function")
            Object.assign(element, { [name]: value });
        else if (value != null && value !== false)
            element.setAttribute(name, value === true ? "" : String(value));
    }
    element.append(...nodesOf(content));
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Traits} traits Attributes and handlers. "data-key" tells it from its siblings.
 * @param {...Content} content
 */
export function h(tag, traits = {}, ...content) {
    return fill(document.createElement(tag), traits, content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Traits} traits
 * @param {...Content} content
 */
export function svg(tag, traits = {}, ...content) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), traits, content);
}

/** @param {Node} node */
function kindOf(node) {
    return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function adopt(old, fresh) {
    if (!(old instanceof Element && fresh instanceof Element)) {
        if (old.nodeValue !== fresh.nodeValue)
            old.nodeValue = fresh.nodeValue;
        return;
    }
    for (const name of old.getAttributeNames())
        if (!fresh.hasAttribute(name))
            old.removeAttribute(name);
    for (const { name, value } of fresh.attributes)
        if (old.getAttribute(name) !== value)
            old.setAttribute(name, value);
    if (old instanceof HTMLElement && fresh instanceof HTMLElement)
        Object.assign(old, Object.fromEntries(handlers.map(name => [name, fresh[name]])));
    if (old instanceof HTMLInputElement && fresh instanceof HTMLInputElement) {
        old.checked = fresh.checked;
        if (old !== document.activeElement)
            old.value = fresh.value;
    }
    const chosen = fresh instanceof HTMLSelectElement && fresh.value;
    update(old, [...fresh.childNodes]);
    if (old instanceof HTMLSelectElement && chosen !== false && old.value !== chosen)
        old.value = chosen;
}

/**
 * Gives an element that content. What it has already stays in place, and so keeps the focus, the
 * selection and how far it is scrolled.
 * @param {Element} parent
 * @param {Content} content
 */
export function update(parent, content) {
    /** @type {Map<string, ChildNode[]>} */
    const unused = new Map();
    for (const old of parent.childNodes)
        unused.get(kindOf(old))?.push(old) ?? unused.set(kindOf(old), [old]);
    const wanted = nodesOf(content).map(fresh => {
        const old = unused.get(kindOf(fresh))?.shift();
        if (old)
            adopt(old, fresh);
        return old ?? fresh;
    });
    for (const old of [...unused.values()].flat())
        old.remove();
    wanted.forEach((node, place) => {
        if (parent.childNodes[place] !== node)
            parent.insertBefore(node, parent.childNodes[place] ?? null);
    });
}
