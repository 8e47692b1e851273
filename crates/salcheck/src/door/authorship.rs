//! Telling salcheck's own output from other files. A comment in it, the seal, has a checksum of the rest.

const SEAL: &str = "Written by salcheck, which replaces this file unless it was edited. Checksum ";

#[derive(Clone, Copy)]
pub enum Kind {
    Dot,
    Html,
    Sal,
    Smv,
    Promela,
    SmtLib,
    ManualPage,
    /// An object, whose first line is its opening brace.
    Json,
}

/// `text` with its seal.
pub fn seal(kind: Kind, text: &str) -> String {
    let (open, close, is_first) = match kind {
        Kind::Dot => ("// ", "", true),
        Kind::Sal => ("% ", "", true),
        Kind::ManualPage => (".\\\" ", "", true),
        Kind::Promela => ("/* ", " */", true),
        // The first line of these tells what they are.
        Kind::Html => ("<!-- ", " -->", false),
        Kind::Smv => ("-- ", "", false),
        Kind::SmtLib => ("; ", "", false),
        Kind::Json => ("  \"comment\": \"", "\",", false),
    };
    let first_end = text.find('\n').map_or(0, |at| at + 1);
    let line_end = if text[..first_end].ends_with("\r\n") { "\r\n" } else { "\n" };
    let (before, after) = text.split_at(if is_first { 0 } else { first_end });
    format!("{before}{open}{SEAL}{}{close}{line_end}{after}", checksum(&[before, after]))
}

/// White space does not count, since `fmt` and version control change it.
fn checksum(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes()).filter(|byte| !byte.is_ascii_whitespace());
    blake3::hash(&bytes.collect::<Vec<u8>>()).to_hex()[..16].to_owned()
}

/// Whether it has a seal, and was not edited since.
pub fn is_sealed(text: &str) -> bool {
    text.split_once(SEAL).is_some_and(|(before, after)| {
        let (line, after) = after.split_once('\n').unwrap_or((after, ""));
        let stated = line.trim_end().trim_end_matches(" -->").trim_end_matches(" */").trim_end_matches("\",");
        stated == checksum(&[before.rsplit_once('\n').map_or("", |it| it.0), after])
    })
}

pub fn is_ours(text: &str) -> bool {
    if text.contains(SEAL) { is_sealed(text) } else { is_unsealed_output(text) }
}

/// Output had no seal at first, and is known by the parts that never varied.
fn is_unsealed_output(text: &str) -> bool {
    let has = |start: &str, part: &str| text.starts_with(start) && text.contains(part);
    has("<!DOCTYPE html>", "<h1>salcheck</h1>") && text.contains("<title>salcheck: ")
        || has("% A relational abstraction, written by `salcheck abstract`.", "")
        || has("; sat means that the assertion holds", "(set-logic HORN)")
        || has("/* spin -a -o2 model.pml", "end_without_initial_state:")
        || has(".ie \\n(.g .ds Aq", "\n.TH salcheck")
        || is_unsealed_smv(text)
}

/// Each variable is followed by its name in SAL, and the one property comes last, under its name.
fn is_unsealed_smv(text: &str) -> bool {
    let lines: Vec<&str> = text.lines().collect();
    let ["MODULE main", .., name, property] = lines[..] else { return false };
    name.strip_prefix("-- ").is_some_and(sal_syntax::is_identifier)
        && ["INVARSPEC ", "LTLSPEC ", "CTLSPEC "].iter().any(|keyword| property.starts_with(keyword))
        && smv_declarations(text).next().is_some()
        && smv_declarations(text).all(|line| line.starts_with("  ") && line.contains(" : ") && line.contains("; -- "))
        && lines.iter().filter(|line| line.trim().is_empty() || line.trim().starts_with("--")).count() == 1
}

fn smv_declarations(text: &str) -> impl Iterator<Item = &str> {
    let lines =
        text.lines().skip(1).filter(|line| !["VAR", "IVAR", "FROZENVAR"].contains(line) && !line.contains(SEAL));
    lines.take_while(|line| line.starts_with(char::is_whitespace))
}

/// Whether `order` is the one that was exported with `model`.
pub fn is_order_of(order: &str, model: &str) -> bool {
    is_ours(model) && order.lines().eq(smv_declarations(model).filter_map(|line| line.split_whitespace().next()))
}
