//! The reports for CI. scripts/check-formats also validates them with outside tools.

use roxmltree::{Document, ParsingOptions};
use serde_json::json;

use crate::support::{COUNTER, Sandbox};

/// Has a meaning in XML, in a URI and in a workflow command.
const FOLDER: &str = "a&b, 100%";

/// One proof, one counterexample, a warning that quotes markup, and an error.
fn sandbox() -> Sandbox {
    let model = format!("% salcheck: <script>\u{1b}\n{}", COUNTER.replace("  bounded", "  k: INTEGER = TRUE; bounded"));
    Sandbox::with(&[(&format!("{FOLDER}/counter.sal"), &model)])
}

#[test]
fn junit_parses_and_its_counts_add_up() {
    let run = sandbox().run(&[FOLDER, "--format", "junit"]);
    let document = Document::parse(&run.stdout).unwrap();
    let all = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
    for (attribute, tag, count) in [("tests", "testcase", 3), ("failures", "failure", 1), ("errors", "error", 1)] {
        assert_eq!(
            (document.root_element().attribute(attribute), all(tag).count()),
            (Some(&*count.to_string()), count)
        );
    }
    let failure = all("failure").next().unwrap();
    let case = failure.parent().unwrap();
    assert_eq!(
        (case.attribute("name"), case.attribute("classname")),
        (Some("never_two"), Some("a&b, 100%/counter.sal"))
    );
    assert!(failure.text().unwrap().contains("Counterexample"));
}

#[test]
fn sarif_has_a_code_flow_through_the_commands() {
    let log = sandbox().run(&[FOLDER, "--format", "sarif"]).json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.iter().map(|result| &result["level"]).collect::<Vec<_>>(), ["warning", "error", "error"]);
    let place = &results[2]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"], json!({"uri": "a%26b%2C%20100%25/counter.sal"}));
    let steps = results[2]["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines: Vec<_> = steps.iter().map(|step| &step["location"]["physicalLocation"]["region"]["startLine"]).collect();
    assert_eq!(lines, [12, 7, 7]);
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    let refuted = rules.iter().find(|rule| rule["id"] == "refuted").unwrap();
    assert_eq!(refuted["shortDescription"]["text"], "The assertion is false.");
    assert!(rules.iter().all(|rule| rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string()));
}

#[test]
fn sarif_keeps_both_ends_of_a_long_trace() {
    let model = "long: CONTEXT = BEGIN
      m: MODULE = BEGIN OUTPUT x: [0..1200] INITIALIZATION x = 0 TRANSITION [ x < 1200 --> x' = x + 1 ] END;
      early: THEOREM m |- G(x < 1200);
    END";
    let args = ["long.sal", "--format", "sarif", "--engine", "explicit", "--no-hollow-checks"];
    let log = Sandbox::with(&[("long.sal", model)]).run(&args).json();
    let flow = &log["runs"][0]["results"][0]["codeFlows"][0];
    assert_eq!(flow["message"]["text"], "Counterexample, without steps 500 to 700");
    let steps = flow["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(steps.len(), 1000);
    assert!(steps[999]["location"]["message"]["text"].as_str().unwrap().ends_with("x = 1200"));
}

#[test]
fn each_github_annotation_is_one_escaped_line() {
    let run = sandbox().run(&[FOLDER, "--format", "github"]);
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!((run.status, lines.len()), (2, 4), "{}", run.stdout);
    let (properties, message) = lines[2].strip_prefix("::error ").unwrap().split_once("::").unwrap();
    assert_eq!(properties, "file=a&b%2C 100%25/counter.sal,line=12,endLine=12,col=3,endColumn=12,title=refuted");
    assert!(message.starts_with("`never_two` is refuted") && message.contains("%0A"));
}

#[test]
fn the_page_is_self_contained_and_keeps_text_as_text() {
    let sandbox = sandbox();
    let run = sandbox.run(&[FOLDER, "--report", "report.html"]);
    assert!(!run.stdout.contains('\u{1b}'));
    let page = sandbox.read("report.html");
    let document =
        Document::parse_with_options(&page, ParsingOptions { allow_dtd: true, ..Default::default() }).unwrap();
    let count = |tag| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!((count("script"), count("figure")), (0, 1));
    assert_eq!(page.matches("<th>step</th>").count(), 1);
    assert!(document.descendants().all(|node| !node.has_attribute("src") && !node.has_attribute("href")));
    assert!(document.descendants().any(|node| node.text().is_some_and(|text| text.contains("<script>"))));
}
