//! What is sampled of flows, and what is printed and drawn of it.

use roxmltree::{Document, ParsingOptions};
use serde_json::Value;

use crate::support::Sandbox;

/// A module with the clock `t` and one flow that ends at `end`, where the assertion fails if `fails` holds.
fn model(sections: &str, rates: &str, end: &str, fails: &str) -> Sandbox {
    let text = format!(
        "m: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT t: REAL, done: BOOLEAN
    {sections}
    INITIALIZATION t = 0; done = FALSE
    TRANSITION [ go: NOT done AND t' = {end} --> tdot' = 1; done' = TRUE; {rates} ]
  END;
  never: THEOREM m |- G(NOT (done AND {fails}));
END
"
    );
    Sandbox::with(&[("m.hsal", &text)])
}

fn trace(sandbox: &Sandbox) -> Value {
    let result = sandbox.report(&["m.hsal"]).result("never");
    assert_eq!(result["status"], "refuted", "{result:#}");
    result["trace"].clone()
}

fn samples(trace: &Value, name: &str) -> Vec<(f64, f64)> {
    let flow = &trace["states"][1]["flow"];
    let column = flow["variables"].as_array().unwrap().iter().position(|it| it == name).unwrap();
    let point = |it: &Value| (it["time"].as_f64().unwrap(), it["values"][column].as_f64().unwrap());
    flow["samples"].as_array().unwrap().iter().map(point).collect()
}

/// How far the straight lines between the samples stray from `exact`.
fn error(samples: &[(f64, f64)], exact: impl Fn(f64) -> f64) -> f64 {
    let within = |pair: &[(f64, f64)]| {
        let between = |share: f64, from: f64, to: f64| from + share * (to - from);
        let at = |share| (between(share, pair[0].1, pair[1].1) - exact(between(share, pair[0].0, pair[1].0))).abs();
        [0.0, 0.25, 0.5, 0.75, 1.0].map(at)
    };
    samples.windows(2).flat_map(within).fold(0.0, f64::max)
}

/// The title, the tick labels and the dashed path of each figure of the report.
fn figures(sandbox: &Sandbox, file: &str) -> Vec<(String, Vec<String>, String)> {
    sandbox.run(&[file, "--report", "report.html"]);
    let (page, options) = (sandbox.read("report.html"), ParsingOptions { allow_dtd: true, ..Default::default() });
    let document = Document::parse_with_options(&page, options).unwrap();
    let figure = |svg: roxmltree::Node| {
        let labels = svg.children().filter(|it| it.has_tag_name("text")).map(|it| it.text().unwrap().to_owned());
        let jumps = svg.children().find(|it| it.attribute("class") == Some("curve jump")).unwrap();
        (svg.attribute("aria-label").unwrap().to_owned(), labels.collect(), jumps.attribute("d").unwrap().to_owned())
    };
    document.descendants().filter(|it| it.has_tag_name("svg")).map(figure).collect()
}

const SPRING: &str = "OUTPUT x, v: REAL INITIALIZATION x = 1; v = 0";

#[test]
fn the_samples_follow_every_cycle_and_a_fast_start() {
    let spring = samples(&trace(&model(SPRING, "xdot' = v; vdot' = -100 * x", "30", "TRUE")), "x");
    assert!(error(&spring, |t| (10.0 * t).cos()) < 0.01 && spring.len() < 2000 && spring.last().unwrap().0 == 30.0);
    let stiff = samples(&trace(&model(SPRING, "xdot' = -1000 * x; vdot' = 1", "100", "TRUE")), "x");
    assert!(error(&stiff, |t| (-1000.0 * t).exp()) < 0.01 && stiff.len() < 200);
}

#[test]
fn more_cycles_than_can_be_drawn_fill_their_band() {
    let spring = samples(&trace(&model(SPRING, "xdot' = v; vdot' = -100 * x", "30000", "TRUE")), "x");
    assert!(spring.len() < 20_000 && spring.iter().all(|&(t, x)| (x - (10.0 * t).cos()).abs() < 1e-3));
    for column in 0..200 {
        let within = spring.iter().filter(|(t, _)| (t / 150.0) as usize == column).map(|it| it.1);
        assert!(within.clone().any(|x| x > 0.99) && within.clone().any(|x| x < -0.99), "{column}");
    }
}

#[test]
fn a_definition_is_sampled_with_what_it_reads() {
    let sections = "OUTPUT level, litres, alarm: REAL INITIALIZATION level = 1
        DEFINITION litres = 100 * level; alarm = IF t > 1 / 3 THEN 5 ELSE 0 ENDIF";
    let trace = trace(&model(sections, "leveldot' = -level", "2", "litres > 1"));
    assert!(error(&samples(&trace, "litres"), |t| 100.0 * (-t).exp()) < 0.1);
    let alarm = samples(&trace, "alarm");
    let edge = alarm.windows(2).find(|pair| pair[0].1 != pair[1].1).unwrap();
    assert!(edge[0].0 <= 1.0 / 3.0 && edge[1].0 - edge[0].0 < 1e-4 && edge[1].1 == 5.0, "{edge:?}");
    assert_eq!(trace["reads"], serde_json::json!(["done", "litres", "level"]));
}

#[test]
fn a_rounded_value_keeps_its_digits_and_is_never_printed_as_exact() {
    let sections = "OUTPUT x, v, twice: REAL INITIALIZATION x = 1; v = 0 DEFINITION twice = 2 * x";
    for rates in ["xdot' = -x; vdot' = 1 - v", "xdot' = -x; vdot' = x"] {
        let printed = model(sections, rates, "50", "TRUE").run(&["m.hsal"]).stdout;
        let last = printed.lines().find(|line| line.contains("m.go")).unwrap();
        assert!(last.contains("~1.92875e-22") && last.contains("~3.85750e-22") && last.contains("~1.00000"), "{last}");
    }
    let vanishing = model(sections, "xdot' = -x; vdot' = 0", "1000", "TRUE");
    assert_eq!(trace(&vanishing)["states"][1]["rounded"], serde_json::json!(["twice", "x"]));
    assert!(vanishing.run(&["m.hsal"]).stdout.contains(" ~0"));
}

#[test]
fn the_report_dashes_a_jump_at_the_end_of_a_flow_and_labels_its_axes() {
    let sections = "OUTPUT p: REAL, n: NATURAL INITIALIZATION p = 101325; n = 0";
    let figures = figures(&model(sections, "pdot' = 1; n' = 3", "11", "n = 3 AND p > 0"), "m.hsal");
    let titles: Vec<&str> = figures.iter().map(|it| it.0.as_str()).collect();
    assert_eq!(titles, ["p against time", "n against time", "t against time", "p against t"]);
    assert_eq!(figures[0].1[..6], ["101326", "101328", "101330", "101332", "101334", "101336"]);
    assert_eq!((figures[0].2.as_str(), figures[1].2.as_str()), ("", "M320.0 110.0L320.0 0.0"));
}

#[test]
fn the_report_plots_what_the_assertion_reads_first_and_names_what_it_leaves_out() {
    let text = "wide: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT a: ARRAY [1..30] OF INTEGER
    INITIALIZATION a = [[i: [1..30]] 0]
    TRANSITION a' = [[i: [1..30]] a[i] + i]
  END;
  low: THEOREM m |- G(a[30] < 50);
END";
    let sandbox = Sandbox::with(&[("wide.sal", text)]);
    let figures = figures(&sandbox, "wide.sal");
    assert_eq!((figures[0].0.as_str(), figures.len()), ("a[30] against step", 24));
    assert!(sandbox.read("report.html").contains("Not plotted: a[24], a[25], a[26], a[27], a[28], a[29]."));
}

#[test]
fn each_relation_of_an_abstraction_names_the_duration_that_it_is_for() {
    let more = "% salcheck: timed 0.5\na: THEOREM m |- G(x >= 0);\n% salcheck: min-dwell 2\nb: THEOREM m |- G(x >= 0);\n  low:";
    let sandbox = Sandbox::with(&[("tank.hsal", &crate::support::TANK.replace("  low:", more))]);
    let text = sandbox.run(&["abstract", "tank.hsal"]).stdout;
    for heading in ["For `timed 0.5`: these relations", "Assumed, by `min-dwell 2`", "for a flow of any duration"] {
        assert_eq!(text.matches(heading).count(), 1, "{heading}: {text}");
    }
}
