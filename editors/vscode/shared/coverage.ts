/** The answer to `sal/tests`, and its goals as the statements and branches of a coverage view. */

import type { Position } from "./protocol";

export interface Range {
  start: Position;
  end: Position;
}

export interface Goal {
  /** Null in a built-in context. */
  location: { uri: string; range: Range } | null;
  kind: "command" | "branch" | "true" | "false" | "named";
  text: string;
  status: "covered" | "unreachable" | "unknown";
  detail: string;
}

export interface Generated {
  version: number;
  current: boolean;
  summary: string;
  goals: Goal[];
  tests: { name: string; steps: number; covers: number[] }[];
  json: string;
  csv: string;
}

export interface Statement {
  range: Range;
  /** How many tests reach it. */
  count: number;
  branches: { label: string; count: number }[];
}

/** By URI. A command or a branch of an IF is a statement; so is a condition, with its outcomes as branches. */
export function statementsOf({ goals, tests }: Generated): Map<string, Statement[]> {
  const counts = goals.map(() => 0);
  tests.flatMap(({ covers }) => covers).forEach((goal) => (counts[goal] = (counts[goal] ?? 0) + 1));
  const files = new Map<string, Map<string, Statement>>();
  for (const [index, { location, kind, text, status }] of goals.entries()) {
    if (!location || kind === "named") {
      continue;
    }
    const statements = files.get(location.uri) ?? new Map<string, Statement>();
    const isOutcome = kind === "true" || kind === "false";
    const key = JSON.stringify([location.range, isOutcome]);
    const statement = statements.get(key) ?? { range: location.range, count: 0, branches: [] };
    const count = counts[index] ?? 0;
    statement.count = Math.max(statement.count, count);
    if (isOutcome) {
      statement.branches.push({ label: `${text.replaceAll("`", "")}${count === 0 ? ` (${status})` : ""}`, count });
    }
    files.set(location.uri, statements.set(key, statement));
  }
  return new Map([...files].map(([uri, statements]) => [uri, [...statements.values()]]));
}
