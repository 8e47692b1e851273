/** The choice among the instances of a parametric context. */

import type { Instance } from "../shared/protocol";
import { html } from "./dom";

/** There is none unless there are several. */
export function instanceChoice(
  instances: Instance[],
  chosen: string | null | undefined,
  onChoice: (instance: string) => void,
  canOpen: (instance: Instance) => boolean = () => true,
): HTMLElement | undefined {
  const option = (it: Instance): HTMLElement =>
    html(
      "option",
      { value: it.instance, disabled: canOpen(it) ? undefined : true },
      `{${it.instance}}${it.status ? ` ${it.status}` : ""}`,
    );
  const select = html("select", { class: "mono", "aria-label": "Instance" }, ...instances.map(option));
  const shown = chosen ?? instances[0]?.instance ?? "";
  select.value = shown;
  select.addEventListener("change", () => {
    onChoice(select.value);
    // Until the answer comes, the view is still of this one.
    select.value = shown;
  });
  return instances.length > 1 ? select : undefined;
}
