//! The client's messages on their way in. tower-lsp stops reading at the first one that it cannot parse.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tower_lsp::jsonrpc::{Request, Response};

const BUFFER: usize = 1 << 16;

/// Standard input, with each message mended or left out. Needs a runtime.
pub fn readable_messages() -> impl AsyncRead {
    let (ours, theirs) = tokio::io::duplex(BUFFER);
    tokio::spawn(forward(ours));
    theirs
}

async fn forward(mut output: DuplexStream) -> io::Result<()> {
    let (mut input, mut length) = (BufReader::with_capacity(BUFFER, tokio::io::stdin()), None);
    loop {
        let mut line = String::new();
        if input.read_line(&mut line).await? == 0 {
            return Ok(());
        }
        if let Some((name, value)) = line.split_once(':') {
            length = if name.eq_ignore_ascii_case("Content-Length") { value.trim().parse().ok() } else { length };
            continue;
        }
        let mut body = Vec::new();
        (&mut input).take(length.take().ok_or(io::ErrorKind::InvalidData)?).read_to_end(&mut body).await?;
        let body = mended(body);
        match serde_json::from_str::<Request>(&body) {
            Err(cause) if serde_json::from_str::<Response>(&body).is_err() => {
                eprintln!("salcheck: a message that is not JSON-RPC is ignored: {cause}");
            }
            _ => output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?,
        }
    }
}

/// Half a surrogate pair, escaped or encoded, becomes U+FFFD, which is as wide in UTF-16.
fn mended(mut body: Vec<u8>) -> String {
    let unit = |body: &[u8], at: usize| {
        let digits = body.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < body.len() {
        at += match body[at..] {
            [b'\\', ..] => match (unit(&body, at), unit(&body, at + 6)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
                (Some(0xD800..0xE000), _) => {
                    body[at..at + 6].copy_from_slice(b"\\uFFFD");
                    6
                }
                _ => 2,
            },
            [0xED, 0xA0..0xC0, 0x80..0xC0, ..] => {
                body[at..at + 3].copy_from_slice("\u{FFFD}".as_bytes());
                3
            }
            _ => 1,
        };
    }
    String::from_utf8(body).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_surrogates_change() {
        let mended = super::mended([br"\ud835\udd38 \\ud835 \udd38\ud835\n ", &[0xED, 0xA0, 0xB5][..]].concat());
        assert_eq!(mended, "\\ud835\\udd38 \\\\ud835 \\uFFFD\\uFFFD\\n \u{FFFD}");
    }
}
