//! Claims that need algebra, counting, induction on lists, ranks or recurrent sets. Each has a twin that is false.

use crate::support::{Finished, Sandbox};

fn verify(sandbox: &Sandbox, options: &[&str]) -> Finished {
    sandbox.report(&[&["m.sal", "--timeout", "120"], options].concat())
}

fn model(declarations: &str) -> Sandbox {
    Sandbox::with(&[("m.sal", &format!("m: CONTEXT = BEGIN\n{declarations}\nEND\n"))])
}

/// The second run checks the evidence that the first has stored.
fn assert_verdicts(declarations: &str, verdicts: &str) -> Finished {
    let sandbox = model(declarations);
    let [first, second] = [(); 2].map(|()| verify(&sandbox, &[]));
    assert_eq!((first.verdicts().as_str(), second.verdicts().as_str()), (verdicts, verdicts), "{}", first.stdout);
    assert!(second.json()["results"].as_array().unwrap().iter().all(|it| it["cached"] == true), "{}", second.stdout);
    first
}

#[test]
fn a_polynomial_equation_is_found() {
    let division = "dividend: NATURAL; divisor: nznat;
      s: MODULE = BEGIN
        LOCAL quotient, rest: INTEGER
        INITIALIZATION quotient = 0; rest = dividend
        TRANSITION [ rest >= divisor --> quotient' = quotient + 1; rest' = rest - divisor [] ELSE --> ]
      END;
      exact: THEOREM s |- G(rest = 0 => dividend = quotient * divisor);
      always_exact: THEOREM s |- G(rest < divisor => dividend = quotient * divisor);";
    assert_verdicts(division, "exact proved, always_exact refuted");
}

#[test]
fn components_are_counted() {
    let garage = "Car: TYPE = [1..20]; Place: TYPE = {road, ramp, bay};
      s: MODULE = BEGIN
        LOCAL at: ARRAY Car OF Place, free: INTEGER
        INITIALIZATION at = [[c: Car] road]; free = 20
        TRANSITION [
          ([] (c: Car): at[c] = road --> at'[c] = ramp; free' = free - 1)
          [] ([] (c: Car): at[c] = ramp --> at'[c] = bay)
          [] ([] (c: Car): at[c] = bay --> at'[c] = road; free' = free + 1)
        ]
      END;
      empty: THEOREM s |- G(free = 20 => (FORALL (c: Car): at[c] = road));
      nearly_empty: THEOREM s |- G(free >= 19 => (FORALL (c: Car): at[c] /= bay));";
    assert_verdicts(garage, "empty proved, nearly_empty refuted");
}

#[test]
fn ranks_fall_one_after_the_other() {
    let pages = "s: MODULE = BEGIN
        INPUT length: NATURAL
        LOCAL pages, lines: INTEGER
        INITIALIZATION pages IN {n: INTEGER | n >= 0}; lines = 0
        TRANSITION [
          lines > 0 --> lines' = lines - 1
          [] lines = 0 AND pages > 0 --> pages' = pages - 1; lines' = length
          [] ELSE -->
        ]
      END;
      ends: THEOREM s |- F(pages = 0 AND lines = 0);
      overruns: THEOREM s |- F(pages < 0);";
    let report = assert_verdicts(pages, "ends proved, overruns refuted");
    assert_eq!(report.result("ends")["decreases"], serde_json::json!(["pages", "lines"]));
}

#[test]
fn a_rank_needs_to_fall_only_in_fair_runs() {
    let tank = "s: MODULE = BEGIN
        INPUT open: BOOLEAN
        LOCAL level: REAL
        INITIALIZATION level IN {r: REAL | r > 0}
        TRANSITION level' = IF open THEN level - 1/4 ELSE level ENDIF
      END;
      drains: THEOREM s |- G(F(open)) => F(level <= 0);
      drains_anyway: THEOREM s |- F(level <= 0);";
    assert_verdicts(tank, "drains proved, drains_anyway refuted");
}

#[test]
fn a_run_that_never_repeats_refutes() {
    let race = "s: MODULE = BEGIN
        LOCAL hare, tortoise: INTEGER
        INITIALIZATION hare = 0; tortoise IN {n: INTEGER | n > 0}
        TRANSITION hare' = hare + 3; tortoise' = tortoise + 1
      END;
      meet: THEOREM s |- F(hare = tortoise);
      pass: THEOREM s |- F(hare >= tortoise);";
    let trace = &assert_verdicts(race, "meet refuted, pass proved").result("meet")["trace"];
    assert_eq!(trace["rounds"]["within"], serde_json::json!(["tortoise <= hare + 1"]), "{trace}");
}

const LISTS: &str = "List: TYPE = DATATYPE nil, cons(head: INTEGER, tail: List) END;
  size(l: List): NATURAL = IF l = nil THEN 0 ELSE size(tail(l)) + 1 ENDIF;
  positive(l: List): BOOLEAN = nil?(l) OR head(l) > 0 AND positive(tail(l));
  append(l: List, x: INTEGER): List = IF cons?(l) THEN cons(head(l), append(tail(l), x)) ELSE cons(x, nil) ENDIF;";

#[test]
fn functions_on_lists_are_unfolded_and_proved_by_induction() {
    let queue = "s: MODULE = BEGIN
        INPUT item: INTEGER
        LOCAL queue: List, waiting: INTEGER
        INITIALIZATION queue = nil; waiting = 0
        TRANSITION [
          TRUE --> queue' = append(queue, item); waiting' = waiting + 1
          [] cons?(queue) --> queue' = tail(queue); waiting' = waiting - 1
        ]
      END;
      counted: THEOREM s |- G(waiting = size(queue));
      short: THEOREM s |- G(size(queue) < 3);
      all_positive: THEOREM s |- G(positive(queue));";
    let report = assert_verdicts(&format!("{LISTS}{queue}"), "counted proved, short refuted, all_positive refuted");
    assert_eq!(report.result("short")["trace"]["states"].as_array().unwrap().len(), 4);
}

#[test]
fn a_lemma_may_be_all_that_calls_a_function() {
    let stack = "s: MODULE = BEGIN
        LOCAL stack: List, height: INTEGER
        INITIALIZATION stack = nil; height = 0
        TRANSITION [
          TRUE --> stack' = cons(0, stack); height' = height + 1
          [] cons?(stack) --> stack' = tail(stack); height' = height - 1
        ]
      END;
      counted: LEMMA s |- G(height = size(stack));
      bare: THEOREM s |- G(height = 0 => nil?(stack));
      low: THEOREM s |- G(height < 3);";
    assert_verdicts(&format!("{LISTS}{stack}"), "counted proved, bare proved, low refuted");
}

#[test]
fn a_function_that_may_not_end_proves_nothing() {
    for body in ["f(l) + 1", "f(tail(l)) + 1", "IF nil?(l) THEN f(cons(0, l)) ELSE f(tail(l)) + 1 ENDIF"] {
        let claim = "s: MODULE = BEGIN INPUT l: List END; wrong: THEOREM s |- G(f(l) = 7);";
        let sandbox = model(&format!("{LISTS} f(l: List): INTEGER = {body}; {claim}"));
        assert_eq!(verify(&sandbox, &[]).verdicts(), "wrong unknown(unsupported)", "{body}");
    }
}

#[test]
fn a_route_keeps_the_choices_of_its_steps_apart() {
    let growth = "s: MODULE = BEGIN
        LOCAL x: INTEGER
        INITIALIZATION x = 1
        TRANSITION x' IN {y: INTEGER | x < y AND y <= x + 2}
      END;
      far: THEOREM s |- EF(x >= 7);";
    assert_eq!(verify(&model(growth), &[]).verdicts(), "far proved");
}

#[test]
fn an_unknown_says_how_far_each_engine_got() {
    let sandbox = Sandbox::with(&[("counter.sal", crate::support::COUNTER)]);
    let report = sandbox.report(&["counter.sal", "--engine", "bmc", "--depth", "5"]);
    let effort = serde_json::json!([{"engine": "bmc", "safe_to": 5, "reason": "depth", "detail": ""}]);
    assert_eq!(report.result("bounded")["efforts"], effort);
}
