//! Models with flows: verdicts, traces and `salcheck abstract`.

use crate::support::Sandbox;

/// `x = cos t` and `y = sin t`, until `y` would turn negative at `t = π`.
const HALF_CIRCLE: &str = "arc: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x, y, t: REAL
    INITFORMULA x = 1 AND y = 0 AND t = 0
    TRANSITION [ y >= 0 AND y' >= 0 --> xdot' = -y; ydot' = x; tdot' = 1 ]
  END;
  ends: THEOREM m |- G(t < 3.15);
  ends_early: THEOREM m |- G(t < 3.14);
END
";

/// `x = e^-t`.
const DECAY: &str = "decay: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT x: REAL, flowed: BOOLEAN
    INITIALIZATION x = 1; flowed = FALSE
    TRANSITION [ x >= 0.5 --> xdot' = -x; flowed' = TRUE ]
  END;
  positive: THEOREM m |- G(x > 0);
  large: THEOREM m |- G(x >= 0.3);
  moved: THEOREM m |- G(flowed => x < 0.4);
END
";

fn verdicts(model: &str, options: &[&str]) -> String {
    Sandbox::with(&[("model.hsal", model)])
        .report(&[&["model.hsal", "--no-hollow-checks"], options].concat())
        .verdicts()
}

/// The abstraction, and its verdicts as a plain model.
fn abstracted(model: &str, options: &[&str]) -> (String, String) {
    let sandbox = Sandbox::with(&[("model.hsal", model)]);
    let run = sandbox.run(&[&["abstract", "model.hsal", "--output", "model.sal"], options].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    let without_seal = sandbox.read("model.sal").split_once('\n').unwrap().1.to_owned();
    (without_seal, sandbox.report(&["model.sal", "--no-hollow-checks"]).verdicts())
}

#[test]
fn the_invariant_holds_throughout_a_flow() {
    let run = Sandbox::with(&[("arc.hsal", HALF_CIRCLE)]).report(&["arc.hsal"]);
    assert_eq!(run.verdicts(), "ends proved, ends_early refuted");
    let result = run.result("ends_early");
    let flows = result["trace"]["states"].as_array().unwrap().iter().filter(|state| state["flow"].is_object());
    assert!(flows.map(|state| state["flow"]["samples"].as_array().unwrap().len()).sum::<usize>() > 20, "{result:#}");
}

#[test]
fn options_choose_a_reading_or_make_an_assumption() {
    assert_eq!(verdicts(DECAY, &[]), "positive proved, large refuted, moved refuted");
    assert_eq!(verdicts(DECAY, &["--copyguard"]), "positive proved, large proved, moved refuted");
    assert_eq!(verdicts(DECAY, &["--timed", "1"]), "positive proved, large proved, moved proved");
    assert_eq!(verdicts(DECAY, &["--min-dwell", "1"]), "positive conditional, large refuted, moved conditional");
}

#[test]
fn synchronous_flows_share_their_time() {
    let model = "pair: CONTEXT = BEGIN
      clock: MODULE = BEGIN OUTPUT v: REAL INITIALIZATION v = 0 TRANSITION [ TRUE --> vdot' = 2 ] END;
      body: MODULE = BEGIN INPUT v: REAL OUTPUT x: REAL INITIALIZATION x = 0 TRANSITION [ TRUE --> xdot' = v ] END;
      square: THEOREM clock || body |- G(v >= 2 => x >= 0.99);
      too_far: THEOREM clock || body |- G(v >= 2 => x >= 1.01);
    END";
    assert_eq!(verdicts(model, &[]), "square proved, too_far refuted");
    assert!(abstracted(model, &[]).0.contains("it flows in another module"));
}

#[test]
fn a_derivative_that_is_not_affine_gets_no_verdict_and_no_abstraction() {
    let model = DECAY.replace("= -x;", "= -x * x;");
    assert_eq!(verdicts(&model, &["--assertion", "positive"]), "positive unknown(unsupported)");
    let run = Sandbox::with(&[("decay.hsal", &model)]).run(&["abstract", "decay.hsal"]);
    assert!(run.status != 0 && run.stderr.contains("decay.hsal:5:") && run.stderr.contains("affine"), "{}", run.stderr);
}

#[test]
fn the_abstraction_keeps_all_but_the_flows_as_written() {
    let model = "% Keep me.
tank: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT leveldot, level, clockdot: REAL, open: BOOLEAN
    LOCAL clock: REAL
    INVARIANT level >= 1   % never dry
    INITFORMULA level = 4 AND clock = 0 AND open
    TRANSITION
    [ drain: open -->
        leveldot' = -level / 2;  % through a hole
        clockdot' = 1
    [] ([] (i: [1..2]): NOT open AND i = 1 --> open' = TRUE; level' = 1 - ((level - 1)) + level)
    [] ELSE --> level' = 100
    ]
  END;
  bounded: THEOREM m |- G(1 <= level AND level <= 4);
END
";
    let (text, verdicts) = abstracted(model, &[]);
    insta::assert_snapshot!(text);
    assert_eq!(verdicts, "bounded proved");
    assert_eq!(abstracted(&model.replace('\n', "\r\n"), &[]).0, text.replace('\n', "\r\n"));
}

#[test]
fn the_abstraction_takes_the_options_as_sri_spells_them() {
    assert_eq!(abstracted(DECAY, &["-c"]).1, "positive proved, large proved, moved refuted");
    assert_eq!(abstracted(DECAY, &["-t", "1"]).1, "positive proved, large proved, moved proved");
    let (text, verdicts) = abstracted(DECAY, &["-mdt", "1"]);
    assert!(text.contains("only under the assumptions") && text.contains("Assumed"), "{text}");
    assert_eq!(verdicts, "positive proved, large refuted, moved proved");
}

#[test]
fn the_abstraction_follows_parameters_and_the_definitions_of_partners() {
    let model = "loop: CONTEXT = BEGIN
      min: REAL = 0;
      plant[k: REAL]: MODULE = BEGIN
        INPUT u: REAL OUTPUT x: REAL INITIALIZATION x = 1 TRANSITION [ TRUE --> xdot' = k * x + u ]
      END;
      feedback: MODULE = BEGIN INPUT x: REAL OUTPUT u: REAL DEFINITION u = -2 * x END;
      settles: THEOREM plant[1] || feedback |- G(min < x AND x <= 1);
      grows: THEOREM plant[3] || feedback |- G(x >= 1);
      stays: THEOREM plant[3] || feedback |- G(x <= 1);
    END";
    assert_eq!(abstracted(model, &[]).1, "settles proved, grows proved, stays refuted");
}

#[test]
fn the_abstraction_declares_the_logarithms_as_hybrid_models_have_them() {
    let model = "logs: CONTEXT = BEGIN
      m: MODULE = BEGIN INPUT x: REAL OUTPUT y: REAL TRANSITION [ TRUE --> ydot' = 1 ] END;
      below: THEOREM m |- G(loglb(x) = 0 OR TRUE);
      turning: THEOREM m |- G(FORALL (p, r: [-1..1], t: [0..2]): quadInvModTime(p, 0, 3 * r, p, 1, 0, t) OR TRUE);
    END";
    let (text, _) = abstracted(model, &[]);
    let renamed = text.replace("loglb", "lower").replace("logub", "upper").replace("quadInvModTime", "growth");
    let compared = renamed
        .replace("lower(x) = 0 OR TRUE", "lower(x) = loglb(x) AND upper(x) = logub(x)")
        .replace("t) OR TRUE", "t) = quadInvModTime(p, 0, 3 * r, p, 1, 0, t)");
    assert_eq!(verdicts(&compared, &[]), "below proved, turning proved");
}

#[test]
fn a_sampled_loop_is_proved_by_the_eigenforms_of_its_map() {
    // The integrator is far slower than the plant, so no box in `x` and `sum` is invariant.
    let model = "pi: CONTEXT = BEGIN
      plant: MODULE = BEGIN
        INPUT u: REAL OUTPUT x, sum: REAL
        INITFORMULA -1 <= x AND x <= 1 AND sum = 0
        TRANSITION [ TRUE --> xdot' = x + u; sumdot' = x ]
      END;
      controller[gain: REAL]: MODULE = BEGIN
        INPUT x, sum: REAL OUTPUT u: REAL INITIALIZATION u = -gain * x TRANSITION u' = -gain * x' - sum'
      END;
      steady: THEOREM plant || controller[8] |- G(-3 <= x AND x <= 3);
      overdriven: THEOREM plant || controller[21] |- G(-3 <= x AND x <= 3);
    END";
    assert_eq!(verdicts(model, &["--timed", "0.1"]), "steady proved, overdriven refuted");
}

#[test]
fn a_violation_after_many_steps_is_found() {
    let model = "ball: CONTEXT = BEGIN
      m: MODULE = BEGIN
        OUTPUT height, speed: REAL, bounces: [0..12]
        INITIALIZATION height = 5; speed = 0; bounces = 0
        TRANSITION
        [ height >= 0 AND height' >= 0 --> heightdot' = speed; speeddot' = -10
        [] height = 0 AND speed < 0 AND bounces < 12 --> speed' = -0.9 * speed; bounces' = bounces + 1
        ]
      END;
      few: THEOREM m |- G(bounces < 8);
    END";
    assert_eq!(verdicts(model, &[]), "few refuted");
}

#[test]
fn a_sampled_rate_may_depend_by_cases_on_what_is_held() {
    // The command is cut off at 1, so `x` goes through 0, 1, 2, 3 and 3.5, and stays there.
    let model = "ramp: CONTEXT = BEGIN
      tank: MODULE = BEGIN
        INPUT u: REAL OUTPUT x: REAL INITIALIZATION x = 0 TRANSITION [ TRUE --> xdot' = max(-1, min(1, u)) ]
      END;
      valve: MODULE = BEGIN INPUT x: REAL OUTPUT u: REAL INITIALIZATION u = 3.5 TRANSITION u' = 3.5 - x' END;
      below: THEOREM tank || valve |- G(x <= 3.5);
      limited: THEOREM tank || valve |- X(x = 1);
      short: THEOREM tank || valve |- G(x <= 3.4);
      skips: THEOREM tank || valve |- G(x /= 2);
    END";
    assert_eq!(verdicts(model, &["--timed", "1"]), "below proved, limited proved, short refuted, skips refuted");
}
