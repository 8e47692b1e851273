//! Makes a long call in ever longer slices of time. Between them the caller can stop, or let another have its core.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sal_ir::{Control, Interrupt};
use z3::{Context, ContextHandle, SatResult};

/// Z3 repeats some work after each slice, so few calls should need a second.
const FIRST_SLICE: Duration = Duration::from_millis(500);
const GROWTH: u32 = 3;

/// They end when `control` says to stop, or at `deadline` by its clock.
pub(crate) fn slices(control: &Control, deadline: Instant) -> impl Iterator<Item = Duration> {
    let lengths = std::iter::successors(Some(FIRST_SLICE), |slice| Some(slice.saturating_mul(GROWTH)));
    lengths.map_while(move |slice| {
        let left = (!control.should_stop()).then(|| deadline.saturating_duration_since(control.now()))?;
        // A short rest is not worth starting again for.
        let slice = if left <= slice.saturating_mul(GROWTH) { left } else { slice };
        Some(slice.min(control.remaining())).filter(|slice| !slice.is_zero())
    })
}

/// Repeats a call of this thread's Z3 until it ends by itself. `None` if it was stopped first.
pub(crate) fn in_slices(control: &Control, deadline: Instant, call: impl Fn() -> SatResult) -> Option<SatResult> {
    slices(control, deadline).find_map(|slice| for_one_slice(control, slice, &call))
}

/// A call of this thread's Z3. `None` if it was stopped, or needs more time.
pub(crate) fn for_one_slice(control: &Control, slice: Duration, call: impl FnOnce() -> SatResult) -> Option<SatResult> {
    let (context, mut settings) = (Context::thread_local(), Context::thread_local());
    // SAFETY: `interruptible` lets go of the interrupt before it returns, so the handle never outlives `context`.
    let handle = unsafe { std::mem::transmute::<ContextHandle<'_>, ContextHandle<'static>>(context.handle()) };
    let interrupt: Interrupt = Arc::new(move || handle.interrupt());
    let mut limit = |milliseconds: u128| {
        settings.update_param_value("timeout", &milliseconds.min(u32::MAX.into()).to_string());
    };
    let started = Instant::now();
    limit(slice.as_millis() + 1);
    let result = control.interruptible(&interrupt, call);
    limit(u128::MAX);
    if control.stop_reason().is_some() {
        forget_interrupt();
        return None;
    }
    result.filter(|&result| result != SatResult::Unknown || started.elapsed() < slice)
}

/// An interrupt would fail the work of this thread's other solvers, until a check clears it.
fn forget_interrupt() {
    z3::Tactic::create_skip().solver().check();
}
