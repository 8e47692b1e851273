//! hsal2hasal: writes the abstraction of `model.hsal` to `model.sal`.

use std::ffi::OsString;
use std::path::Path;

use sal_settings::parse_positive;
use sal_verify::Keep;
use sal_verify::settings::Settings;

use super::invocation::say;
use super::{FAILURE, layout, version};
use crate::commands;
use crate::door::Door;

const HELP: &str = "Usage: hsal2hasal [OPTION]... FILE.hsal

Writes the relational abstraction to FILE.sal. An earlier FILE.sal that differs is kept as FILE.sal~,
or as FILE.sal.~1~ and so on if that would replace a file that salcheck did not write.

  -c    --copyguard       read the unprimed conjuncts of a flow's guard as its mode invariant
  -n    --nonlinear       allow nonlinear relations
  -t    --time T          let every flow last exactly T
  -mdt  --mindwelltime T  assume that every flow lasts at least T
  -ta   --timeaware ARGS  relate the variables of a flow through its duration
  -o    --opt             assume that damped oscillations have died out
";

pub fn run(words: &[OsString]) -> Result<i32, String> {
    let (mut settings, mut operands) = (Settings::default(), Vec::new());
    let mut words = words.iter();
    while let Some(operand) = words.next() {
        let word = &*operand.to_string_lossy();
        let mut value =
            || words.next().and_then(|value| value.to_str()).ok_or_else(|| format!("`{word}` needs a value"));
        let invalid = |expected| format!("invalid value for `{word}`: {expected}");
        match word {
            "-c" | "--copyguard" => settings.copyguard = Some(true),
            "-n" | "--nonlinear" => settings.nonlinear = Some(true),
            "-o" | "--opt" => settings.opt = Some(true),
            "-t" | "--time" | "--timed" => settings.timed = Some(parse_positive(value()?).map_err(invalid)?),
            "-mdt" | "--mindwelltime" => settings.min_dwell = Some(parse_positive(value()?).map_err(invalid)?),
            // The value names SRI's clock and precision, which are chosen automatically here.
            "-ta" | "--timeaware" => settings.time_aware = value().map(|_| Some(true))?,
            "-h" | "-?" | "--help" => return say(HELP).map(|()| FAILURE),
            "-V" | "--version" => return say(&version()).map(|()| 0),
            _ if word.starts_with('-') => return Err(format!("unknown option `{word}`; try `hsal2hasal --help`")),
            _ => operands.push(Path::new(operand)),
        }
    }
    let is_hybrid = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("hsal"));
    let model = match operands[..] {
        [model] if is_hybrid(model) => model,
        _ => return Err("expected one .hsal file".to_owned()),
    };
    let (text, inputs) =
        commands::abstraction_of(model, settings, Keep::All).map_err(|errors| layout::message(&errors[0]))?;
    let output = model.with_extension("sal");
    Door::new(inputs, false).write_with_backup(&output, &text).map_err(|error| error.to_string())?;
    say(&format!("Created file {} containing the abstract model\n", output.display())).map(|()| 0)
}
