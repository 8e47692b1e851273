//! `merge`.

use std::path::Path;
use std::{fs, io};

use sal_verify::{Diagnostic, Report, Shard};

use crate::args::Merge;
use crate::exit::Exit;
use crate::files;
use crate::output::{Printer, json};

pub fn merge(args: &Merge) -> io::Result<Exit> {
    let (mut parts, mut shards, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
    let printer = Printer::new(&args.output, &args.reports)?;
    for path in &args.reports {
        let bytes = fs::read(path).map_err(|cause| format!("cannot read this file: {cause}"));
        match bytes.and_then(|bytes| json::parse(&encoding_rs::UTF_8.decode(&bytes).0)) {
            Ok(document) => {
                shards.extend(document.shard.map(|shard| (shard, path.as_path())));
                if document.shard.is_some() && was_interrupted(&document.content) {
                    let message = "this shard was interrupted; run it again";
                    diagnostics.push(files::error("incomplete-shards", path, message));
                }
                parts.push(document.content);
            }
            Err(cause) => diagnostics.push(files::error("unreadable-report", path, cause)),
        }
    }
    diagnostics.extend(gap_in_shards(&shards));
    parts.push(Report { diagnostics, ..Report::default() });
    Ok(Exit::of(&printer.finish(parts, None, None)?))
}

fn was_interrupted(report: &Report) -> bool {
    report.diagnostics.iter().any(|diagnostic| diagnostic.code == "interrupted")
        || report.results.iter().any(|result| result.reason == Some(sal_ir::Reason::Cancelled))
}

/// A shard that never reported must not make a green run.
fn gap_in_shards(shards: &[(Shard, &Path)]) -> Option<Diagnostic> {
    let &(Shard { count, .. }, first) = shards.first()?;
    let complain = |path, message: String| Some(files::error("incomplete-shards", path, message));
    if let Some((other, path)) = shards.iter().find(|(shard, _)| shard.count != count) {
        return complain(
            path,
            format!("this is one of {} shards, but {} is one of {count}", other.count, first.display()),
        );
    }
    let reports = |index| shards.iter().filter(|(shard, _)| shard.index == index).count();
    let index = (1..=count).find(|&index| reports(index) != 1)?;
    complain(
        first,
        format!("shard {index}/{count} {}", if reports(index) == 0 { "is missing" } else { "is given twice" }),
    )
}
