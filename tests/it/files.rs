//! Files as users save them, and `fmt`.

use std::fs;

use crate::support::{COUNTER, RING, Sandbox, TANK};

fn utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

/// `text`, which has an accent in a comment, as various editors would save it.
fn ways_to_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("plain", text.into()),
        ("with a mark", format!("\u{feff}{text}").into()),
        ("crlf", text.replace('\n', "\r\n").into()),
        ("no final newline", text.trim_end().into()),
        ("utf-16 le", utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("utf-16 be", utf_16(text, u16::to_be_bytes)),
        ("latin-1", text.chars().map(|c| c as u8).collect()),
    ]
}

#[test]
fn the_way_that_files_were_saved_changes_nothing() {
    let models = ways_to_save(&format!("% salcheck: instance 4\n% café\n{RING}"));
    let settings = ways_to_save("# café\nexpect = 'refuted'\n");
    let sandbox = Sandbox::with(&[]);
    for ((way, model), (_, settings)) in models.into_iter().zip(settings) {
        sandbox.write(&format!("{way}/ring.sal"), model);
        sandbox.write(&format!("{way}/salcheck.toml"), settings);
        let run = sandbox.report(&[way]);
        assert_eq!((run.status, &*run.verdicts(), run.codes().len()), (0, "small{4} refuted", 0), "{way}");
        assert_eq!((&run.result("small")["line"], &run.result("small")["column"]), (&9.into(), &3.into()), "{way}");
    }
}

#[test]
fn the_way_that_a_hybrid_model_was_saved_changes_nothing() {
    let sandbox = Sandbox::with(&[]);
    for (way, model) in ways_to_save(&format!("% café\n{TANK}")) {
        sandbox.write(&format!("{way}/tank.hsal"), model);
        let run = sandbox.report(&[way, "--no-hollow-checks"]);
        assert_eq!((run.status, &*run.verdicts(), &run.result("low")["line"]), (0, "low proved", &8.into()), "{way}");
    }
}

#[test]
fn a_folder_is_searched_without_its_hidden_and_ignored_files() {
    let sandbox = Sandbox::with(&[
        ("m/deep/er/counter.SAL", COUNTER),
        ("m/.hidden/broken.sal", "?"),
        ("m/old/broken.sal", "?"),
        ("m/.gitignore", "old/"),
    ]);
    let run = sandbox.report(&["m", "./m/deep", "--assertion", "bounded"]);
    assert_eq!((run.status, &*run.verdicts()), (0, "bounded proved"));
}

#[test]
fn fmt_keeps_the_encoding_and_check_changes_nothing() {
    let untidy = "% café\nc:CONTEXT=BEGIN k:INTEGER=1; END";
    let tidy = sal_syntax::format(untidy).unwrap();
    let sandbox = Sandbox::with(&[("c.sal", untidy)]);
    sandbox.write("wide/c.sal", utf_16(untidy, u16::to_le_bytes));
    assert_eq!((sandbox.run(&["fmt", "--check", "."]).status, &*sandbox.read("c.sal")), (1, untidy));
    assert_eq!((sandbox.run(&["fmt", "."]).status, &sandbox.read("c.sal")), (0, &tidy));
    assert_eq!(fs::read(sandbox.path("wide/c.sal")).unwrap(), utf_16(&tidy, u16::to_le_bytes));
    assert_eq!(sandbox.run(&["fmt", "--check", "."]).status, 0);
}

#[test]
fn fmt_leaves_alone_what_it_cannot_read_without_loss() {
    for content in [&b"% caf\xe9\nc:CONTEXT=BEGIN k:INTEGER=1; END"[..], b"c:CONTEXT=BEGIN k:INTEGER=; END"] {
        let sandbox = Sandbox::with(&[]);
        sandbox.write("c.sal", content);
        let run = sandbox.run(&["fmt", "c.sal"]);
        assert!(run.status == 2 && run.stderr.contains("left as it is"), "{}", run.stderr);
        assert_eq!(fs::read(sandbox.path("c.sal")).unwrap(), content);
    }
}

#[cfg(unix)]
#[test]
fn fmt_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::with(&[("real/c.sal", "c:CONTEXT=BEGIN k:INTEGER=1; END")]);
    fs::set_permissions(sandbox.path("real/c.sal"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real/c.sal", sandbox.path("c.sal")).unwrap();
    assert_eq!(sandbox.run(&["fmt", "c.sal"]).status, 0);
    assert!(sandbox.path("c.sal").is_symlink() && sandbox.read("real/c.sal").contains("k: INTEGER = 1;"));
    assert_eq!(fs::metadata(sandbox.path("real/c.sal")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn fmt_keeps_the_kind_of_line_end() {
    let untidy = "% first\nc:CONTEXT=BEGIN k:INTEGER=1; % second\nEND";
    for end in ["\r\n", "\r"] {
        let sandbox = Sandbox::with(&[("c.sal", &untidy.replace('\n', end))]);
        assert_eq!(sandbox.run(&["fmt", "c.sal"]).status, 0);
        assert_eq!(sandbox.read("c.sal"), sal_syntax::format(untidy).unwrap().replace('\n', end));
    }
}

#[cfg(unix)]
#[test]
fn fmt_keeps_hard_links_and_the_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let untidy = "c:CONTEXT=BEGIN                                k:INTEGER=1; END";
    let sandbox = Sandbox::with(&[("linked/c.sal", untidy), ("owned/c.sal", untidy)]);
    fs::hard_link(sandbox.path("linked/c.sal"), sandbox.path("twin")).unwrap();
    // Only root can give a file away; anybody else's stays their own.
    let _ = chown(sandbox.path("owned/c.sal"), Some(4321), Some(4321));
    let owner = || fs::metadata(sandbox.path("owned/c.sal")).map(|it| (it.uid(), it.gid())).unwrap();
    let (before, tidy) = (owner(), sal_syntax::format(untidy).unwrap());
    assert_eq!(sandbox.run(&["fmt", "."]).status, 0);
    assert_eq!((&sandbox.read("twin"), &sandbox.read("owned/c.sal"), owner()), (&tidy, &tidy, before));
    assert_eq!(fs::read_dir(sandbox.path("linked")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn fmt_does_not_overwrite_a_save_made_while_it_ran() {
    let sandbox = Sandbox::with(&[("saved", "% the new text")]);
    // A pipe holds the formatter at the end of the old text until the save is done.
    assert!(sandbox.program("mkfifo").arg("c.sal").status().unwrap().success());
    let child = sandbox.command(&["fmt", "c.sal"]).spawn().unwrap();
    let mut old = fs::File::options().write(true).open(sandbox.path("c.sal")).unwrap();
    std::io::Write::write_all(&mut old, b"c:CONTEXT=BEGIN k:INTEGER=1; END").unwrap();
    fs::rename(sandbox.path("saved"), sandbox.path("c.sal")).unwrap();
    drop(old);
    let run = crate::support::Finished::from(child.wait_with_output().unwrap());
    assert!(run.status == 2 && run.stderr.contains("changed in the meantime"), "{}", run.stderr);
    assert_eq!(sandbox.read("c.sal"), "% the new text");
}
