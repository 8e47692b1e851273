//! Models whose sizes are left open: their verdicts against those of their instances, and what is shown of them.

use fastrand::Rng;

use crate::support::{Sandbox, repository};

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// `{SIZES}` and `NODE` are left to be filled in.
fn random_protocol(rng: &mut Rng) -> String {
    const GUARDS: [&str; 8] = [
        "TRUE",
        "NOT busy",
        "owner = i",
        "(FORALL (j: Node): NOT flag[j])",
        "(FORALL (j: Node): j = i OR NOT flag[j])",
        "(EXISTS (j: Node): flag[j] AND j /= i)",
        "flag[owner]",
        "NOT flag[i]",
    ];
    const EFFECTS: [&str; 8] = [
        "busy' = TRUE; flag'[i] = TRUE",
        "busy' = FALSE; flag'[i] = FALSE",
        "flag'[i] = TRUE; owner' = i",
        "flag'[i] = FALSE",
        "owner' IN {j: Node | NOT flag[j]}",
        "(FORALL (j: Node): flag'[j] = (j = i))",
        "flag' = [[j: Node] flag[j] AND j /= owner]",
        "busy' = flag[i]",
    ];
    let mut command = |from: &str, to: &str| {
        format!("pc = {from} AND {} --> pc' = {to}; {}", pick(rng, &GUARDS), pick(rng, &EFFECTS))
    };
    let commands = [command("a", "b"), command("b", "c"), command("c", "a")].join(" [] ");
    let (class, family) = match rng.u8(..3) {
        0 => ("LOCAL", "([] (i: Node): node[i])"),
        1 => (
            "OUTPUT",
            "WITH OUTPUT pc: ARRAY Node OF Place ([] (i: Node): RENAME own TO pc[i] IN RENAME pc TO own IN node[i])",
        ),
        _ => ("LOCAL", "([] (i: Node): node[i] [] (BEGIN GLOBAL busy: BOOLEAN TRANSITION busy' = FALSE END))"),
    };
    format!(
        "protocol{{SIZES}}: CONTEXT = BEGIN
           Node: NODE; Place: TYPE = {{a, b, c}};
           node[i: Node]: MODULE = BEGIN
             GLOBAL flag: ARRAY Node OF BOOLEAN, busy: BOOLEAN, owner: Node {class} pc: Place
             INITIALIZATION pc = a; flag[i] = FALSE; busy = FALSE
             TRANSITION [ {commands} ]
           END;
           system: MODULE = {family};
           mutex: THEOREM system |- G(FORALL (i, j: Node): pc[i] = c AND pc[j] = c => i = j);
           flagged: THEOREM system |- G(FORALL (i: Node): pc[i] = b => flag[i]);
           someone: THEOREM system |- G(busy => (EXISTS (i: Node): pc[i] /= a));
         END"
    )
}

fn statuses(model: &str, args: &[&str]) -> Vec<serde_json::Value> {
    let sandbox = Sandbox::with(&[("protocol.sal", model)]);
    let report = sandbox.report(&[&["protocol.sal", "--no-hollow-checks"], args].concat()).json();
    report["results"].as_array().unwrap().clone()
}

#[test]
fn verdicts_for_every_size_are_those_of_the_instances() {
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..std::env::var("SALCHECK_RANDOM_MODELS").map_or(4, |count| count.parse().unwrap()) {
        let model = random_protocol(&mut Rng::with_seed(seed));
        let spelt = |sizes: &str, node: &str| model.replace("{SIZES}", sizes).replace("NODE", node);
        let instance = |size: usize| statuses(&spelt("", &format!("TYPE = [1..{size}]")), &["--engine", "explicit"]);
        let instances: Vec<_> = (1..=4).map(instance).collect();
        let open = if seed % 2 == 0 { spelt("", "TYPE") } else { spelt("{N: nznat}", "TYPE = [1..N]") };
        for (at, result) in statuses(&open, &[]).iter().enumerate() {
            let smallest = instances.iter().position(|results| results[at]["status"] == "refuted").map(|it| it + 1);
            let size =
                result["trace"]["universes"][0]["size"].as_u64().or_else(|| result["instance"].as_str()?.parse().ok());
            match result["status"].as_str().unwrap() {
                "proved" => proved += usize::from(smallest.is_none()),
                "refuted" => refuted += 1,
                _ => assert_eq!(result["status"], "unknown", "{result} of {open}"),
            }
            assert_eq!(size.map(|size| size as usize).filter(|&size| size <= 4), smallest, "{result} of {open}");
        }
    }
    assert!(proved > 0 && refuted > 0, "{proved} proved, {refuted} refuted");
}

fn benchmark(name: &str) -> String {
    std::fs::read_to_string(repository().join("benchmarks/families").join(name)).unwrap()
}

#[test]
fn an_inferred_invariant_is_a_lemma_that_proves_the_theorem_by_induction() {
    for name in ["election.sal", "leases.sal", "numbered_queue.sal"] {
        let model = benchmark(name);
        let sandbox = Sandbox::with(&[(name, &model)]);
        let result = sandbox.report(&[name]).json()["results"][0].clone();
        assert_eq!((&result["status"], &result["engine"]), (&"proved".into(), &"inference".into()), "{result}");
        let module = model.rsplit("THEOREM ").next().unwrap().split(' ').next().unwrap();
        let lemma = |(at, text): (usize, &serde_json::Value)| {
            format!("found_{at}: LEMMA {module} |- G({});\n", text.as_str().unwrap())
        };
        let lemmas: String = result["invariant"].as_array().unwrap().iter().enumerate().map(lemma).collect();
        sandbox.write(name, format!("{}{lemmas}END", model.trim_end().strip_suffix("END").unwrap()));
        let report = sandbox.report(&[name, "--engine", "kind"]);
        assert!(report.verdicts().split(", ").all(|it| it.ends_with(" proved")), "{}\n{lemmas}", report.verdicts());
    }
}

const TOKENS: &str = "tokens: CONTEXT = BEGIN
    Node: TYPE;
    first: Node;
    ring: MODULE = BEGIN
      LOCAL has: ARRAY Node OF BOOLEAN, sent: ARRAY Node OF ARRAY Node OF BOOLEAN
      INITIALIZATION has = [[n: Node] n = first]; sent = [[n: Node] [[m: Node] FALSE]]
      TRANSITION [
         ([] (n, m: Node): send: has[n] --> has'[n] = FALSE; sent'[n][m] = TRUE)
      [] ([] (n, m: Node): receive: sent[n][m] --> has'[m] = TRUE; FORGET)
      ]
    END;
    single: THEOREM ring |- G(FORALL (n, m: Node): has[n] AND has[m] => n = m);
  END";

#[test]
fn a_counterexample_has_the_fewest_elements_and_names_them() {
    let sandbox = Sandbox::with(&[("tokens.sal", &TOKENS.replace("; FORGET", ""))]);
    let trace = sandbox.report(&["tokens.sal"]).result("single")["trace"].clone();
    assert_eq!(trace["universes"], serde_json::json!([{"name": "Node", "size": 2}]));
    let states = trace["states"].as_array().unwrap();
    let last = &states[states.len() - 1];
    assert_eq!(
        (states.len(), &last["values"]["has[Node!1]"], &last["values"]["has[Node!2]"]),
        (6, &"TRUE".into(), &"TRUE".into())
    );
    assert!(last["commands"][0]["indices"].as_str().unwrap().starts_with("n = Node!"), "{last}");
    let text = sandbox.run(&["tokens.sal"]).stdout;
    assert!(text.contains("elements: 2 of Node") && text.contains("sent = {}"), "{text}");
}

#[test]
fn a_failed_induction_shows_its_smallest_step() {
    let sandbox = Sandbox::with(&[("tokens.sal", &TOKENS.replace("FORGET", "sent'[n][m] = FALSE"))]);
    let result = sandbox.report(&["tokens.sal", "--engine", "kind", "--depth", "1", "--timeout", "3"]).result("single");
    assert_eq!((&result["status"], &result["witness"]["kind"]), (&"unknown".into(), &"induction".into()), "{result}");
    assert_eq!(result["witness"]["universes"][0]["size"], 2);
}

#[test]
fn a_cycle_of_quantifiers_is_named() {
    let model = "owners: CONTEXT = BEGIN
        Key: TYPE; Node: TYPE;
        store: MODULE = BEGIN
          LOCAL owns: ARRAY Node OF ARRAY Key OF BOOLEAN
          INITIALIZATION owns = [[n: Node] [[k: Key] TRUE]]
          TRANSITION [ ([] (n, m: Node, k: Key): owns[m][k] AND n /= m --> owns'[n][k] = FALSE) ]
        END;
        kept: THEOREM store |- G(FORALL (k: Key): EXISTS (n: Node): owns[n][k]);
        busy: THEOREM store |- G(FORALL (n: Node): EXISTS (k: Key): owns[n][k]);
      END";
    let sandbox = Sandbox::with(&[("owners.sal", model)]);
    let report = sandbox.report(&["owners.sal", "--engine", "kind", "--depth", "0", "--timeout", "2"]);
    let detail = report.result("busy")["detail"].as_str().unwrap_or_default().to_owned();
    assert!(detail.contains("`EXISTS (n: Node)` under `FORALL (k: Key)`"), "{detail}");
    assert!(detail.contains("`EXISTS (k: Key)` under `FORALL (n: Node)`"), "{detail}");
}

/// Each has a claim that holds only if an element that no module owns is wrongly kept, or a lost state is overlooked.
#[test]
fn nothing_is_proved_that_an_instance_does_not_have() {
    let cell = "cell: MODULE = BEGIN OUTPUT own: [0..N] INITIALIZATION own = 0 TRANSITION own' = STEP END";
    let model = |step: &str, first: &str, join: &str, claim: &str| {
        let family =
            format!("WITH OUTPUT x: ARRAY [1..N] OF [0..N] ({join} (i: [{first}..N]): RENAME own TO x[i] IN cell)");
        let cell = cell.replace("STEP", step);
        format!(
            "protocol{{N: {{n: NATURAL | n >= 2}}}}: CONTEXT = BEGIN {cell}; row: MODULE = {family};
                 bounded: THEOREM row |- G({claim}); END"
        )
    };
    for join in ["[]", "||"] {
        let status = |step, first, claim| statuses(&model(step, first, join, claim), &[])[0]["status"].clone();
        assert_eq!(status("min(own + 1, 1)", "1", "FORALL (i: [1..N]): x[i] <= 1"), "proved");
        assert_eq!(status("min(own + 1, 1)", "2", "FORALL (i: [1..N]): x[i] <= 1"), "refuted");
        assert_eq!(status("own + 1", "1", "FORALL (i: [1..N]): x[i] <= N"), "error");
    }
}

#[test]
fn a_large_instance_is_settled_by_the_proof_for_all() {
    let sandbox = Sandbox::with(&[("numbered_queue.sal", &benchmark("numbered_queue.sal"))]);
    let result =
        sandbox.report(&["numbered_queue.sal", "--instance", "200", "--no-hollow-checks"]).result("one_served");
    assert_eq!(
        (&result["status"], &result["instance"], &result["for_all_sizes"]),
        (&"proved".into(), &"200".into(), &true.into())
    );
}
