/** Builds elements. Strings become text nodes, never markup. */

type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  return setChildren(element, children);
}

export function setChildren<E extends Element>(element: E, children: Child[]): E {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = html("button", attributes, ...children);
  element.addEventListener("click", onClick);
  return element;
}

/** The content security policy forbids `style` attributes, but not this. */
export function placed<E extends HTMLElement>(
  element: E,
  box: Partial<Record<"left" | "top" | "width" | "height", number>>,
): E {
  Object.entries(box).forEach(([name, pixels]) => element.style.setProperty(name, `${pixels}px`));
  return element;
}

export function classes(flags: Record<string, boolean>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

/** The width of one character of the font that values and names are set in. */
export function characterWidth(): number {
  const probe = document.body.appendChild(html("code", { class: "probe" }, "0123456789"));
  const { width } = probe.getBoundingClientRect();
  probe.remove();
  return width / 10 || 7.5;
}
