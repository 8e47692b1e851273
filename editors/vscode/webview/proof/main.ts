/** The proof view: how an assertion was decided, and what that rests on. */

import type { FromProof, Ready, ToProof } from "../../shared/messages";
import type { Obligation } from "../../shared/protocol";
import { describe, lookOf, looks } from "../../shared/status";
import { button, html, setChildren } from "../dom";
import { instanceChoice } from "../instances";
import { drawGraph } from "./graph";
import { drawReach } from "./tubes";
import "../common.css";
import "./style.css";

const host = acquireVsCodeApi();
const send = (message: FromProof | Ready): void => host.postMessage(message);
const content = document.body.appendChild(html("main"));

function section(title: string, remark: string, body: Element | undefined): HTMLElement | undefined {
  return body && html("section", {}, html("h2", {}, title), html("p", { class: "dim" }, remark), body);
}

function formulas(items: string[] = []): HTMLElement | undefined {
  return items.length > 0 ? html("ul", {}, ...items.map((item) => html("li", {}, html("code", {}, item)))) : undefined;
}

function obligation({ component, claim, assumptions, proved, seconds, also_covers: covered }: Obligation): HTMLElement {
  const verdict = html("span", { class: "tone" }, proved ? "✓ proved" : "? not proved");
  return html(
    "div",
    { class: `obligation ${proved ? "proved" : "unknown"}` },
    html(
      "div",
      { class: "bar" },
      html("b", { class: "mono" }, component),
      verdict,
      html("span", { class: "dim push" }, `${seconds.toFixed(2)} s`),
    ),
    html(
      "dl",
      {},
      html("dt", {}, "guarantees"),
      html("dd", { class: "mono" }, claim),
      ...assumptions.flatMap((text, index) => [
        html("dt", {}, index === 0 ? "assuming" : "and"),
        html("dd", { class: "mono" }, text),
      ]),
      ...(covered.length > 0 ? [html("dt", {}, "also covers"), html("dd", { class: "mono" }, covered.join(", "))] : []),
    ),
  );
}

function show({ name, assertions, result, reach, instances }: ToProof): void {
  const assertion = assertions.find((it) => it.name === name);
  if (!assertion) {
    content.replaceChildren(html("p", { class: "notice" }, `${name} is no longer in an open file.`));
    return;
  }
  const look = lookOf(assertion);
  const { assumed = [], unchecked, invariant, obligations = [], module, instance, cached } = result ?? {};
  const about = [
    module && `About ${module}`,
    instance && `in the instance {${instance}}`,
    cached && "(from the cache)",
  ];
  const graph = drawGraph(name, assertions, assumed, (chosen) => send({ type: "select", name: chosen }));
  const hadFocus = document.hasFocus() && document.activeElement !== document.body;
  setChildren(content, [
    html(
      "header",
      { class: look },
      html(
        "div",
        { class: "bar" },
        html("h1", {}, html("span", { class: "tone" }, looks[look].glyph), ` ${name}`),
        instanceChoice(instances, instance, (chosen) => send({ type: "instance", instance: chosen })),
        button({ class: "push" }, () => send({ type: "reveal", name }), "Go to Source"),
        assertion.hasTrace && button({}, () => send({ type: "trace", name }), "Show Trace"),
      ),
      html("p", { role: "status" }, describe(assertion)),
      html("p", { class: "dim" }, about.filter(Boolean).join(" ")),
    ),
    section(
      "Lemmas",
      "An arrow leads from a result to a lemma that it rests on; a dashed one to an assumption.",
      graph,
    ),
    !graph &&
      look === "proved" &&
      html("p", { class: "dim" }, "It rests on no lemma, and no other result rests on it."),
    section("Margin", "Every run stays in the shaded set. The bounds are dashed.", reach && drawReach(reach)),
    section("Assumed", "The result holds only if these do.", formulas(assumed)),
    section("Not checked", "No evidence confirms this result.", formulas(unchecked)),
    section("Invariant", "The proof found these facts about every reachable state.", formulas(invariant)),
    obligations.length > 0 &&
      section("Obligations", "Each is about one component alone.", html("div", {}, ...obligations.map(obligation))),
  ]);
  if (hadFocus) {
    content.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  }
}

window.addEventListener("message", ({ data }: MessageEvent<ToProof>) => show(data));
send({ type: "ready" });
