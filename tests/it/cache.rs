//! The verdict cache.

use std::fs;

use serde_json::{Value, json};

use crate::check::CHAIN;
use crate::support::{COUNTER, Finished, Sandbox};

fn cached(run: &Finished) -> Vec<bool> {
    run.json()["results"].as_array().unwrap().iter().map(|result| result["cached"] == true).collect()
}

/// The report without what may differ between a fresh run and a cached one.
fn substance(run: &Finished) -> Value {
    let mut report = run.json();
    report["runs"].take();
    for result in report["results"].as_array_mut().unwrap() {
        result
            .as_object_mut()
            .unwrap()
            .retain(|field, _| !["seconds", "cached", "safe_to", "settings"].contains(&field.as_str()));
    }
    report
}

#[test]
fn a_cached_report_equals_a_fresh_one_after_the_text_has_moved() {
    let model = COUNTER.replace("    ]", "      [] dead: x = 7 --> x' = 1\n    ]");
    let sandbox = Sandbox::with(&[("counter.sal", &model)]);
    let check = |more: &[&str]| sandbox.report(&[&["counter.sal", "--engine", "kind"], more].concat());
    assert_eq!(cached(&check(&[])), [false, false]);
    let other = "% a comment\n\n  other: MODULE = BEGIN OUTPUT z: BOOLEAN TRANSITION [ z --> z' = FALSE ] END;\n  m:";
    sandbox.write("counter.sal", model.replace("  m:", other).replace("x + 1", "x+1"));
    let (again, fresh) = (check(&[]), check(&["--no-cache"]));
    assert_eq!((cached(&again), cached(&fresh)), (vec![true, true], vec![false, false]));
    assert_eq!(substance(&again), substance(&fresh));
}

#[test]
fn a_change_of_meaning_is_a_miss() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    sandbox.report(&["counter.sal"]);
    sandbox.write("counter.sal", COUNTER.replace("x /= 2", "x /= 5"));
    let run = sandbox.report(&["counter.sal"]);
    assert_eq!((cached(&run), &*run.verdicts()), (vec![true, false], "bounded proved, never_two proved"));
    sandbox.write("counter.sal", COUNTER.replace("x + 1", "x + 2"));
    assert_eq!(sandbox.report(&["counter.sal"]).verdicts(), "bounded refuted, never_two refuted");
}

#[test]
fn a_change_in_a_used_context_is_a_miss() {
    let model = COUNTER.replace("x < 3", "x < limits!top");
    let sandbox = Sandbox::with(&[("counter.sal", &model)]);
    for (top, verdict) in [(3, "bounded proved"), (4, "bounded refuted")] {
        sandbox.write("limits.sal", format!("limits: CONTEXT = BEGIN top: INTEGER = {top}; END"));
        assert_eq!(sandbox.report(&["counter.sal", "--assertion", "bounded"]).verdicts(), verdict);
    }
}

#[test]
fn what_rested_on_an_assumption_is_not_remembered_as_proved() {
    let sandbox = Sandbox::with(&[("chain.sal", CHAIN)]);
    let check = |more: &[&str]| sandbox.report(&[&["chain.sal", "--engine", "kind", "--depth", "1"], more].concat());
    for was_cached in [false, true] {
        let result = check(&["--assertion", "absurd", "--assume", "wrong"]).result("absurd");
        assert_eq!((&result["status"], &result["cached"]), (&json!("conditional"), &json!(was_cached)));
    }
    assert_eq!(check(&[]).verdicts(), "goal proved, lemma_x proved, wrong unknown(depth), absurd unknown(depth)");
}

#[test]
fn a_damaged_entry_is_only_a_miss() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    type Damage = fn(&[Vec<u8>], usize) -> Vec<u8>;
    let damages: [Damage; 4] = [
        |_, _| Vec::new(),
        |entries, at| entries[at][..entries[at].len() - 1].to_vec(),
        |entries, at| entries[at].iter().map(|&byte| if byte == 2 { 7 } else { byte }).collect(),
        |entries, at| entries[(at + 1) % entries.len()].clone(),
    ];
    sandbox.report(&["counter.sal"]);
    for damage in damages {
        let paths = sandbox.cache_entries();
        let entries: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        paths.iter().enumerate().for_each(|(at, path)| fs::write(path, damage(&entries, at)).unwrap());
        let run = sandbox.report(&["counter.sal"]);
        assert_eq!((&*run.verdicts(), cached(&run)[1]), ("bounded proved, never_two refuted", false));
    }
}

#[test]
fn evidence_filed_under_another_claim_forges_no_verdict() {
    const CHECKSUM: usize = 32;
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let check = || sandbox.report(&["counter.sal", "--no-hollow-checks"]);
    check();
    let paths = sandbox.cache_entries();
    let bodies: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap().split_off(CHECKSUM)).collect();
    let forge = |shift: usize| {
        for (at, path) in paths.iter().enumerate() {
            let key = blake3::Hash::from_hex(path.file_name().unwrap().as_encoded_bytes()).unwrap();
            let body = &bodies[(at + shift) % bodies.len()];
            fs::write(path, [blake3::keyed_hash(key.as_bytes(), body).as_bytes(), &body[..]].concat()).unwrap();
        }
    };
    for (shift, is_hit) in [(0, true), (1, false)] {
        forge(shift);
        let run = check();
        assert_eq!((&*run.verdicts(), cached(&run)), ("bounded proved, never_two refuted", vec![is_hit; 2]));
    }
}

#[test]
fn concurrent_runs_share_a_cache() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let args = ["counter.sal", "--cache-dir", "shared", "--format", "json"];
    for child in [(); 6].map(|()| sandbox.command(&args).spawn().unwrap()) {
        assert_eq!(Finished::from(child.wait_with_output().unwrap()).verdicts(), "bounded proved, never_two refuted");
    }
    fs::rename(sandbox.path("shared"), sandbox.path(".cache")).unwrap();
    assert_eq!(cached(&sandbox.report(&["counter.sal"])), [true, true]);
}

#[test]
fn a_home_that_cannot_be_written_stops_nothing() {
    // A file in the place of the folder refuses even the superuser.
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER), ("home", "")]);
    let mut command = sandbox.command(&["counter.sal", "--assertion", "bounded"]);
    command.env_remove("SALCHECK_CACHE_DIR").env_remove("XDG_CACHE_HOME").env("HOME", sandbox.path("home"));
    let run = Finished::from(command.output().unwrap());
    assert_eq!((run.status, &*run.stderr), (0, ""));
}

#[test]
fn a_constant_that_restricts_others_is_part_of_what_verdicts_rest_on() {
    let fingerprint = |restriction: &str| {
        let text = format!(
            "c: CONTEXT = BEGIN lo: INTEGER; hi: INTEGER; mid: {{n: INTEGER | {restriction}}};
             p: THEOREM BEGIN END |- lo < hi; END"
        );
        let mut db = sal_sema::Database::new();
        let file = db.set_text("c.sal".as_ref(), text);
        sal_verify::survey(&db, file, &|_| true).groups[0].basis.fingerprint
    };
    assert_ne!(fingerprint("lo < n AND n < hi"), fingerprint("lo < n"));
}
