//! One thread that interrupts the Z3 calls whose time is up.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use sal_ir::Control;
use z3_sys::{Z3_context, Z3_solver};

const PERIOD: Duration = Duration::from_millis(3);

struct Call {
    context: Z3_context,
    /// Without one the whole context is interrupted, and is of no more use.
    solver: Option<Z3_solver>,
    control: Control,
    deadline: Instant,
}

// SAFETY: the watchdog only passes the handles to Z3's interrupts, which are meant for another thread, and only
// while their owner is inside `watch`.
unsafe impl Send for Call {}

static CALLS: Mutex<Vec<Call>> = Mutex::new(Vec::new());

fn calls() -> MutexGuard<'static, Vec<Call>> {
    CALLS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn watch<T>(
    context: Z3_context,
    solver: Option<Z3_solver>,
    control: &Control,
    deadline: Instant,
    call: impl FnOnce() -> T,
) -> T {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(std::thread::spawn(patrol)));
    calls().push(Call { context, solver, control: control.clone(), deadline });
    let result = call();
    calls().retain(|call| call.context != context);
    result
}

fn patrol() {
    const IDLE_PERIOD: Duration = Duration::from_millis(50);
    let mut last_busy = Instant::now();
    loop {
        std::thread::sleep(if last_busy.elapsed() < Duration::from_secs(1) { PERIOD } else { IDLE_PERIOD });
        for call in calls().iter() {
            last_busy = Instant::now();
            if call.control.should_stop() || last_busy >= call.deadline {
                // SAFETY: see `Call`.
                unsafe {
                    match call.solver {
                        Some(solver) => z3_sys::Z3_solver_interrupt(call.context, solver),
                        None => z3_sys::Z3_interrupt(call.context),
                    }
                }
            }
        }
    }
}
