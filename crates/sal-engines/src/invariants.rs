//! The portfolio for invariants: which engines work on a board, and when they start.

use std::thread;
use std::time::{Duration, Instant};

use sal_ir::{Control, Engine, Event, Goal, Options, Problem, Role, Verdict};

use crate::board::Board;
use crate::race::spawn;
use crate::{bmc, induction, invgen, pdr, simulation, spacer};

/// Without lemmas each target is a problem of its own. It gets this long before the others have had their turn.
const FIRST_TURN: Duration = Duration::from_secs(1);

/// The cores that it takes to run every engine at once.
const FULL_TEAM: usize = 6;

/// Concludes each target that is an invariant, unless the work `is_moot` first. It may cancel `control`.
pub(crate) fn run(problem: &Problem, options: &Options, control: &Control, is_moot: &dyn Fn() -> bool) {
    if options.use_lemmas {
        return supervise(&Board::new(problem, options, control), is_moot);
    }
    let is_invariant = |goal: &Goal| goal.role == Role::Target && goal.claim.invariant(&problem.system.terms).is_some();
    let targets: Vec<usize> = (0..problem.goals.len()).filter(|&goal| is_invariant(&problem.goals[goal])).collect();
    let turns = [FIRST_TURN, options.timeout];
    for (round, &turn) in
        turns.iter().enumerate().skip(usize::from(targets.len() == 1 || options.timeout <= FIRST_TURN * 2))
    {
        for &target in targets.iter().filter(|&&target| !control.is_settled(target)) {
            alone(problem, target, options, control, (turn, round + 1 == turns.len()), is_moot);
        }
    }
}

/// Works on `target` with only the lemmas that it names.
fn alone(
    problem: &Problem,
    target: usize,
    options: &Options,
    control: &Control,
    (limit, is_last): (Duration, bool),
    is_moot: &dyn Fn() -> bool,
) {
    let mut kept = vec![target];
    let mut next = 0;
    while let Some(&goal) = kept.get(next) {
        let named: Vec<usize> =
            problem.goals[goal].lemma_hints.iter().copied().filter(|it| !kept.contains(it)).collect();
        kept.extend(named);
        next += 1;
    }
    let assumed = |goal: &usize| problem.goals[*goal].role == Role::Assumed && !kept.contains(goal);
    kept.extend((0..problem.goals.len()).filter(assumed).collect::<Vec<_>>());
    let goal = |&index: &usize| {
        let goal = &problem.goals[index];
        let role = if goal.role == Role::Target && index != target { Role::Helper } else { goal.role };
        Goal { role, lemma_hints: Vec::new(), ..goal.clone() }
    };
    let own = Problem { system: problem.system.clone(), goals: kept.iter().map(goal).collect() };
    let outer = control.clone();
    let inner = control.child(limit, move |event| match event {
        Event::Progress { engine, safe_to, .. } => outer.emit(Event::Progress { goal: target, engine, safe_to }),
        Event::Verdict { mut outcome, .. } if is_last || outcome.verdict.is_decided() => {
            if let Verdict::Proved(proof) = &mut outcome.verdict {
                proof.lemmas.iter_mut().for_each(|lemma| *lemma = kept[*lemma]);
            }
            outer.conclude(target, outcome);
        }
        Event::InternalError { message, .. } => outer.emit(Event::InternalError { goal: Some(target), message }),
        _ => {}
    });
    supervise(&Board::new(&own, options, &inner), || control.is_settled(target) || is_moot());
}

/// An engine, and the time at which it joins.
type Member = (Duration, Box<dyn FnOnce(&Board) + Send>);

fn after(milliseconds: u64, engine: impl FnOnce(&Board) + Send + 'static) -> Member {
    (Duration::from_millis(milliseconds), Box::new(engine))
}

/// The engines that the options ask for, cheapest first.
fn members(board: &Board) -> Vec<Member> {
    let search = after(0, |board| bmc::run(board, &|_| Duration::ZERO));
    let induct = after(0, |board| induction::run(board, &|_| Duration::ZERO));
    match board.options.engine {
        Engine::Bmc => vec![search],
        Engine::Kind => vec![search, induct],
        Engine::Pdr => vec![after(0, |board| pdr::run(board, &|_| true))],
        Engine::Invgen => vec![after(0, invgen::run), search, induct],
        // Spacer only says that there is a counterexample.
        Engine::Spacer => vec![after(0, spacer::run), search],
        // A bound asks for the engines that have one.
        _ if board.options.depth.is_some() => vec![search, induct],
        _ => {
            let mut all = vec![
                after(0, |board| bmc::run(board, &yielding(board, 1))),
                after(0, |board| induction::run(board, &yielding(board, 1))),
                after(60, |board| pdr::run(board, &|_| true)),
                after(200, invgen::run),
                after(400, |board| simulation::run(board, &yielding(board, 4))),
                after(1000, spacer::run),
            ];
            // Spare cores each work on a share of the targets.
            let targets: Vec<usize> = board.open_targets().iter().map(|goal| goal.index).collect();
            let spare = board.options.jobs.saturating_sub(FULL_TEAM);
            if spare >= 2 && targets.len() >= 2 {
                let shares = targets.chunks(targets.len().div_ceil(spare)).map(<[usize]>::to_vec);
                all.extend(
                    shares.map(|share| after(1000, move |board| pdr::run(board, &|goal| share.contains(&goal)))),
                );
            }
            all
        }
    }
}

/// Where cores are short, an engine that has had its first second rests `ratio` times as long as it works.
fn yielding(board: &Board, ratio: u32) -> impl Fn(Duration) -> Duration {
    let (started, is_crowded) = (Instant::now(), board.options.jobs < FULL_TEAM);
    move |worked| if is_crowded && started.elapsed() > Duration::from_secs(1) { worked * ratio } else { Duration::ZERO }
}

/// Runs the engines until the board is finished or `is_moot`, and cancels its control.
fn supervise(board: &Board, is_moot: impl Fn() -> bool) {
    let started = Instant::now();
    thread::scope(|scope| {
        let mut waiting = members(board).into_iter().peekable();
        let mut running = Vec::new();
        while !board.is_finished() && !board.should_stop() && !is_moot() {
            let version = board.version();
            running.retain(|thread: &thread::ScopedJoinHandle<()>| !thread.is_finished());
            match waiting.next_if(|(delay, _)| running.is_empty() || started.elapsed() >= *delay) {
                Some((_, engine)) => running.push(spawn(scope, move || engine(board))),
                None if running.is_empty() => break,
                None => board.wait(version),
            }
            board.release_reserves(false);
        }
        board.give_up(board.options.engine.name());
        board.control.cancel();
    });
}
