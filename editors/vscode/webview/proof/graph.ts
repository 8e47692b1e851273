/** Draws results above the lemmas that they rest on. */

import { layOut } from "../../shared/lemmaGraph";
import type { Slot } from "../../shared/lemmaGraph";
import type { Assertion } from "../../shared/protocol";
import { describe, lookOf, looks } from "../../shared/status";
import { button, characterWidth, html, placed, svg } from "../dom";

const NODE_HEIGHT = 28;
const LAYER_HEIGHT = 76;
const GAP = 14;

/** `assumed` is what `focus` takes on trust. */
export function drawGraph(
  focus: string,
  assertions: Assertion[],
  assumed: string[],
  onSelect: (name: string) => void,
): HTMLElement | undefined {
  const byName = new Map(assertions.map((assertion) => [assertion.name, assertion]));
  const restsOn = ({ name, lemmas }: Assertion): string[] => [
    ...lemmas,
    ...(name === focus ? assumed.filter((it) => byName.has(it)) : []),
  ];
  const layers = layOut(focus, new Map(assertions.map((assertion) => [assertion.name, restsOn(assertion)])));
  if (layers.length < 2) {
    return undefined;
  }
  const character = characterWidth();
  const widthOf = (slot: Slot): number => (slot.passing ? 0 : Math.ceil((slot.name.length + 2) * character) + 24);
  const layerWidth = (layer: Slot[]): number => layer.reduce((sum, slot) => sum + widthOf(slot) + GAP, 0);
  const width = Math.max(...layers.map(layerWidth));
  const height = (layers.length - 1) * LAYER_HEIGHT + NODE_HEIGHT;
  const places = new Map<Slot, { x: number; y: number }>();
  for (const [depth, layer] of layers.entries()) {
    let left = (width - layerWidth(layer) + GAP) / 2;
    for (const slot of layer) {
      places.set(slot, { x: left + widthOf(slot) / 2, y: depth * LAYER_HEIGHT });
      left += widthOf(slot) + GAP;
    }
  }

  const edges = [...places].flatMap(([slot, from]) =>
    slot.next.map((next) => {
      const to = places.get(next) ?? from;
      const start = from.y + NODE_HEIGHT;
      const middle = (start + to.y) / 2;
      const end = next.passing ? `v${NODE_HEIGHT + 6}` : "v5m-4 -6l4 6l4 -6";
      const trusted = slot.name === focus && assumed.includes(next.name);
      return svg("path", {
        class: trusted ? "assumed" : "",
        d: `M${from.x} ${start}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y - 6}${end}`,
      });
    }),
  );
  // An arrow that leads back up goes round the right of both ends.
  const returns = [...places].flatMap(([slot, from]) =>
    slot.back.map((lemma) => {
      const to = places.get(lemma) ?? from;
      const [start, end] = [from.x + widthOf(slot) / 2, to.x + widthOf(lemma) / 2];
      const [bend, low, high] = [Math.max(start, end) + 40, from.y + NODE_HEIGHT / 2, to.y + NODE_HEIGHT / 2];
      const trusted = slot.name === focus && assumed.includes(lemma.name);
      return svg("path", {
        class: trusted ? "back assumed" : "back",
        d: `M${start} ${low}C${bend} ${low} ${bend} ${high} ${end + 1} ${high}m6 -4l-6 4l6 4`,
      });
    }),
  );
  const nodes = [...places]
    .filter(([slot]) => !slot.passing)
    .map(([slot, { x, y }]) => {
      const assertion = byName.get(slot.name);
      const look = assertion ? lookOf(assertion) : "stale";
      const title = assertion && describe(assertion);
      const attributes = { class: `node mono ${look}`, title, "aria-current": slot.name === focus };
      const node = button(
        attributes,
        () => onSelect(slot.name),
        html("span", { class: "tone" }, looks[look].glyph),
        ` ${slot.name}`,
      );
      return placed(node, { left: x - widthOf(slot) / 2, top: y, width: widthOf(slot), height: NODE_HEIGHT });
    });
  const drawing = html(
    "div",
    { class: "drawing" },
    svg("svg", { width, height, "aria-hidden": true }, ...edges, ...returns),
    ...nodes,
  );
  return html("div", { class: "graph" }, placed(drawing, { width, height }));
}
