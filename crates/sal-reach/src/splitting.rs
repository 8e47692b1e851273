//! Halves the box of initial states until the flowpipe of each part is safe.

use sal_ir::Pipe;
use sal_pipe::automaton::Automaton;
use sal_pipe::outcome::{Failure, Stop, Tube};
use sal_pipe::taylor::{halves, reach};

pub fn cover(automaton: &Automaton, fineness: u32, stop: Stop) -> Result<Pipe, Failure> {
    let (deepest, mut cuts) = (6 + 2 * fineness, Vec::new());
    for start in &automaton.starts {
        let mut pending = vec![(start.ranges.clone(), 0)];
        while let Some((ranges, depth)) = pending.pop() {
            match reach(automaton, (start, &ranges), fineness, &mut Tube::default(), stop) {
                Ok(()) => cuts.push(None),
                Err(Failure::Coarse) if depth < deepest => {
                    let wide = (0..ranges.len()).filter(|&at| ranges[at].width() > 1e-9 * ranges[at].magnitude());
                    let share = |at: usize| (ranges[at].width() / start.ranges[at].width() * 1e6).round() as u64;
                    let widest = wide.rev().max_by_key(|&at| share(at)).ok_or(Failure::Coarse)?;
                    pending.extend(halves(&ranges, widest).ok_or(Failure::Coarse)?.map(|half| (half, depth + 1)));
                    cuts.push(Some(widest as u32));
                }
                Err(failure) => return Err(failure),
            }
        }
    }
    Ok(Pipe::Taylor { fineness, cuts })
}
