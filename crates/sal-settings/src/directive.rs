//! Settings in comments: `% salcheck: NAME ARGUMENT`.

/// What follows `salcheck:` in a comment, up to a further `%`.
pub fn body(comment: &str) -> Option<&str> {
    let (marker, rest) = comment.trim_start_matches('%').split_once(':')?;
    marker.trim().eq_ignore_ascii_case("salcheck").then(|| rest.split('%').next().unwrap_or(rest).trim())
}

/// The name and the argument in a [`body`], which may be spelt and quoted as they are in a shell.
pub fn split(body: &str) -> (&str, &str) {
    let (name, value) = body.split_once(|c: char| c.is_whitespace() || c == '=').unwrap_or((body, ""));
    let value = value.trim().trim_start_matches('=').trim();
    let unquoted = ['\'', '"'].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
    (name.trim_start_matches("--"), unquoted.unwrap_or(value))
}
