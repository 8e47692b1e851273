/** Lays out the results that rest on one assertion, and the lemmas that it rests on, in layers. */

/** A slot with `passing` set is only a gap through which edges to `name` cross a layer. */
export interface Slot {
  name: string;
  passing: boolean;
  /** Slots of the next layer. */
  next: Slot[];
  /** Lemmas in earlier layers, which only a circle of lemmas has. */
  back: Slot[];
}

function reachable(start: string, neighbours: (name: string) => string[]): Set<string> {
  const found = new Set([start]);
  found.forEach((name) => neighbours(name).forEach((neighbour) => found.add(neighbour)));
  return found;
}

export function layOut(focus: string, lemmas: Map<string, string[]>): Slot[][] {
  const below = (name: string): string[] => lemmas.get(name) ?? [];
  const above = (name: string): string[] => [...lemmas.keys()].filter((user) => below(user).includes(name));
  const waiting = new Set([...reachable(focus, above), ...reachable(focus, below)]);
  const layers: Slot[][] = [];
  while (waiting.size > 0) {
    const free = [...waiting].filter((name) => !above(name).some((user) => waiting.has(user)));
    // Assertions proved together may rest on each other; one of them must come first.
    const placed = free.length > 0 ? free : [...waiting].slice(0, 1);
    const layer = new Map<string, Slot>();
    const slotFor = (name: string): Slot => {
      const slot = layer.get(name) ?? { name, passing: !placed.includes(name), next: [], back: [] };
      layer.set(name, slot);
      return slot;
    };
    for (const slot of layers.at(-1) ?? []) {
      slot.next = (slot.passing ? [slot.name] : below(slot.name)).filter((name) => waiting.has(name)).map(slotFor);
    }
    placed.forEach((name) => waiting.delete(slotFor(name).name));
    layers.push([...layer.values()]);
  }
  const earlier = new Map<string, Slot>();
  for (const slot of layers.flat().filter(({ passing }) => !passing)) {
    slot.back = below(slot.name).flatMap((name) => earlier.get(name) ?? []);
    earlier.set(slot.name, slot);
  }
  return layers;
}
